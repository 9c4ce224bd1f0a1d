"""What is known of a task when the code for its request is chosen."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from hornet_pipeline.context.places import Place, files_in, lines_by_file, places_in
from hornet_pipeline.context.relevance import Focus
from hornet_pipeline.languages.tracebacks import without_stack_frames
from hornet_pipeline.manifest.goal import Check
from hornet_pipeline.source.text import shown
from hornet_pipeline.source.tree import Tree


def _never(path: str) -> bool:
    return False


@dataclass(frozen=True)
class ContextRequest:
    tree: Tree
    permitted: Sequence[str]
    reads: Sequence[str]
    outside: Mapping[str, Path]
    checks: Sequence[Check]
    wording: str
    failure: str = ""
    """What the request must repair."""
    clues: str = ""
    """How the checks failed before any change, hidden ones included. It only guides the choice of code."""
    follows_imports: bool = True
    """A revision is shown only its files, what it declares, and what its words or its checks point to."""
    reported: Sequence[str] = ()
    """The output of failing checks that the request shows, one text for each."""
    suggested: Sequence[str] = ()
    """Files to read that a planner has named, and the user has not."""
    added_to: Sequence[str] = ()
    """Permitted files that the reply must add something to, such as a test, besides doing the work."""
    changed_lines: Sequence[Place] = ()
    """Where the attempt under repair differs from the starting tree."""
    may_edit: Callable[[str], bool] = field(default=_never, compare=False)
    """Whether a file that is not `permitted` may be offered too, if something points to it."""
    with_instructions: bool = False
    suspects: Sequence[Place] = ()
    """Where failing tests point, the likeliest first."""

    def text(self, path: str) -> str | None:
        if path in self.outside and self.outside[path].is_file():
            return shown(path, self.outside[path].read_bytes())
        return self.tree.text(path)

    def focus(self, tests: str = "") -> Focus:
        """A pasted traceback counts for its places. Its words are mostly those of other people's code."""
        failure = self.failure or "\n".join(self.reported) or self.clues
        focus = Focus.on(without_stack_frames(self.wording), failure, tests, lines_by_file(self._places()))
        return replace(focus, changed=lines_by_file(self.changed_lines))

    def _places(self) -> list[Place]:
        places = [*places_in(self.failure, self.tree), *places_in(self.wording, self.tree), *self.suspects]
        for output in self.reported:
            places += places_in(output, self.tree) or self._files_named_by(output)
        if not self.failure and not self.reported:
            places += places_in(self.clues, self.tree)
        return places

    def _files_named_by(self, output: str) -> list[Place]:
        """For tools that print no lines, such as formatters. The first line is Hornet's, and quotes the command."""
        return [Place(path, 0) for path in files_in(output.partition("\n")[2], self.tree)]
