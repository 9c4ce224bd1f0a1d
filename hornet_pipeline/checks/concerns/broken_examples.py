"""An example in a changed function's documentation that was true before the change, and is not now."""

from collections.abc import Iterator

from hornet_pipeline.checks.concerns.change import PassedChange
from hornet_pipeline.checks.examples import probe
from hornet_pipeline.concerns import Concern, ConcernKind
from hornet_pipeline.languages.losses import FileChange
from hornet_pipeline.languages.python.example_names import Binding, Unbound, bind
from hornet_pipeline.languages.table import language_of

_MOST_EXAMPLES = 12
_SECONDS = 10


def find(change: PassedChange) -> Iterator[Concern]:
    """With a network a call may have effects, so none is made."""
    if change.commands.worker.site.network:
        return
    for text in change.texts:
        if (
            text.old
            and ">>>" in text.new
            and (concern := _first_broken(change, text.path, text.old, text.new))
        ):
            yield concern


def _first_broken(change: PassedChange, path: str, old: str, new: str) -> Concern | None:
    expected = _examples(FileChange(path, old, new).narrowed)
    calls: list[tuple[str, list[Binding]]] = []
    for call in list(expected)[:_MOST_EXAMPLES]:
        try:
            calls.append((call, bind(change.after, call, (path,))))
        except Unbound:
            continue
    if not calls:
        return None
    seconds = min(_SECONDS, change.commands.timeout)
    now = probe(change.commands, change.after, calls, seconds)[0]
    untrue = [
        (call, result)
        for call, result in zip(calls, now, strict=True)
        if result.has_run and result.value != expected[call[0]]
    ]
    if not untrue:
        return None
    before = probe(change.commands, change.before, [call for call, _ in untrue], seconds)[0]
    for ((call, _), result), earlier in zip(untrue, before, strict=True):
        if earlier.value == expected[call]:
            deed = (
                f"raises {result.raised[0]}" if result.raised else f"gives {result.value or result.foreign}"
            )
            text = (
                f"{path} documents that {call[:120]} gives {expected[call][:120]}. It did, and now it {deed[:120]}. "
                "See whether the change or the example is wrong."
            )
            return Concern(ConcernKind.BROKEN_EXAMPLE, text, path)
    return None


def _examples(change: FileChange) -> dict[str, str]:
    unchanged = {item.text for item in change.old_items}
    found: dict[str, str] = {}
    for item in change.new_items:
        if item.kind == "function" and item.text not in unchanged:
            found |= language_of(change.path).documented_results(item.text)
    return found
