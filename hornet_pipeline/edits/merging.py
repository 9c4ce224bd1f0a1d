"""Settling a conflict between two changes to a file, where its language can."""

from hornet_pipeline.languages.table import language_of
from hornet_pipeline.refusals import Refused
from hornet_pipeline.source.text import Unstorable, shown, stored


def merge_definitions(path: str, base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    language = language_of(path)
    base_text, our_text, their_text = (shown(path, data) for data in (base, ours, theirs))
    if base_text is None or our_text is None or their_text is None:
        return None
    try:
        merged = language.merge(path, base_text, our_text, their_text)
        if merged is None or language.syntax_error(merged):
            return None
        return stored(path, ours, merged)
    except (Refused, Unstorable, RecursionError):
        return None
