"""An example in a changed function's documentation that was true before the change, and is not now."""

from collections.abc import Iterator

from hornet_pipeline.checks.concerns.change import PassedChange
from hornet_pipeline.checks.examples import results_of
from hornet_pipeline.concerns import Concern, ConcernKind
from hornet_pipeline.languages.losses import FileChange
from hornet_pipeline.languages.table import language_of

_MOST_EXAMPLES = 12


def find(change: PassedChange) -> Iterator[Concern]:
    for text in change.texts:
        if text.old and ">>>" in text.new and (concern := _first_broken(change, text)):
            yield concern


def _first_broken(change: PassedChange, file: FileChange) -> Concern | None:
    path, expected = file.path, _examples(file.narrowed)
    calls = dict.fromkeys(list(expected)[:_MOST_EXAMPLES], (path,))
    now = results_of(change.commands, change.after, calls)
    untrue = {
        call: calls[call] for call, result in now.items() if result.has_run and result.value != expected[call]
    }
    for call, earlier in results_of(change.commands, change.before, untrue).items():
        if earlier.value == expected[call]:
            result = now[call]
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
