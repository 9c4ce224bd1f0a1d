"""Choosing the files that a request shows, within the room that it has."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import filterfalse
from pathlib import Path

from hornet_pipeline.context.excerpt import SMALL, Block, needs_sections, show, size_of
from hornet_pipeline.context.instructions import Instructions, instructions_for
from hornet_pipeline.context.locations import Location, files_in, lines_by_file, places_in
from hornet_pipeline.context.relevance import Focus, defining_files, is_named, ranked
from hornet_pipeline.languages.table import is_code, language_of
from hornet_pipeline.languages.tracebacks import without_stack_frames
from hornet_pipeline.manifest.goal import Check
from hornet_pipeline.source.kinds import is_test
from hornet_pipeline.source.scope import matching
from hornet_pipeline.source.text import shown
from hornet_pipeline.source.tree import Tree

FEW = 4
"""Permitted files to show, unless all of them are small or a failure points to more."""
MANY = 12
RELATED_CHARS = 2000
_POINTED_TO_CHARS = 6000
"""For code that a traceback or a check points to, and that may not change."""
_LEAST_FOR_A_FILE = 600
_MOST_TESTS = 4
_FAILED_TEST = re.compile(r"^(?:FAILED )?(\S+\.py::[\w:]+)", re.M)
_MOST_WHOLE = 12_000
"""Up to here a file counts as small, if the room is large."""
_MOST_WHOLE_CODE = 32_000
"""For code in which nothing tells where the work lies."""
_EXCERPT_OF_CODE, _EXCERPT_OF_TEXT, _EXCERPT_TO_ADD_TO = 16_000, 5000, 3000
_CHANGELOG = re.compile(r"(^|/)(change-?log|changes|history|news|release[-_]?notes)(\.(md|rst|txt))?$", re.I)
_THROUGHOUT = re.compile(
    r"\b(everywhere|throughout|(whole|entire) (file|module|page|document)"
    r"|(every|each|all)( \w+){0,2} (function|method|class|use|call|name|entr|section|heading|link|line)\w*"
    r"|renam(e|ing)|translate|rewrite|reformat|proofread)\b",
    re.I,
)
_EVIDENT_CHARS, _EVIDENT_IN_WHOLE_FILES = 10_000, 7500
_LEAST_EVIDENT_FILE, _MOST_EVIDENT_FILE = 300, 5000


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
    changed_lines: Sequence[Location] = ()
    """Where the attempt under repair differs from the starting tree."""
    may_edit: Callable[[str], bool] = field(default=lambda path: False, compare=False)
    """Whether a file that is not `permitted` may be offered too, if something points to it."""
    with_instructions: bool = False
    suspects: Sequence[Location] = ()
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

    def _places(self) -> list[Location]:
        places = [*places_in(self.failure, self.tree), *places_in(self.wording, self.tree), *self.suspects]
        for output in self.reported:
            places += places_in(output, self.tree) or self._files_named_by(output)
        if not self.failure and not self.reported:
            places += places_in(self.clues, self.tree)
        return places

    def _files_named_by(self, output: str) -> list[Location]:
        """For tools that print no lines, such as formatters. The first line is Hornet's, and quotes the command."""
        return [Location(path, 0) for path in files_in(output.partition("\n")[2], self.tree)]


@dataclass
class PromptFiles:
    editable: list[Block] = field(default_factory=list)
    read_only: list[Block] = field(default_factory=list)
    new: list[str] = field(default_factory=list)
    unshown: list[str] = field(default_factory=list)
    """Left out for lack of room or relevance. The prompt names a few, for READ."""
    instructions: Instructions = field(default_factory=Instructions)
    needs_sections: bool = False
    """Whole functions will not do as a reply: a faulted line is an import, or its function is shown only in part."""

    @property
    def size(self) -> int:
        return size_of([*self.editable, *self.read_only]) + self.instructions.size


def gather(request: ContextRequest, room: int) -> PromptFiles:
    return _Selection(request, room).files()


def are_small(tree: Tree, paths: Sequence[str], room: int = 2 * SMALL) -> bool:
    """Whether these files can be taken in at a glance, all together."""
    if len(paths) > MANY:
        return False
    return size_of([Block(path, tree.text(path) or "") for path in paths]) <= min(room, 2 * SMALL)


class _Selection:
    def __init__(self, request: ContextRequest, room: int) -> None:
        self.tree = request.tree
        self.room = room
        absent = self.tree.lacking(request.permitted)
        self.found = PromptFiles(new=[path for path in request.permitted if path in absent])
        self.permitted = [path for path in request.permitted if path not in absent]
        self.all_small = are_small(self.tree, self.permitted, room)
        if self.all_small:
            # There is nothing to find, and a small model may answer with any test that it is shown.
            test_checks = [check for check in request.checks if check.kind == "test"]
            request = replace(request, clues="", checks=test_checks)
        self.request = request
        self.test_foci = _tests_to_pass(self.tree, request.checks, request.clues)
        self.test_code = _test_code(self.tree, self.test_foci)
        self.focus = request.focus(self.test_code)
        self.pointed_to = [
            path for path in self.focus.lines if path in self.permitted or request.may_edit(path)
        ]
        """Editable files that a traceback or a check's output names, the crashing one first."""
        # A file that is chosen by name may take more room than one that a search found.
        share = room // 3 if len(self.permitted) <= FEW else room // 8
        self.small = max(SMALL, min(share, _MOST_WHOLE))
        """Up to this size a file is shown whole."""

    def files(self) -> PromptFiles:
        found = self.found
        chosen, by_relevance = self._most_relevant()
        most_files = max(1, min(MANY, self.room // _LEAST_FOR_A_FILE))
        editable = list(dict.fromkeys([*self.pointed_to[:most_files], *chosen]))
        reads = [path for path in _declared(self.request) if path not in editable]
        texts = _texts(self.request, editable + reads[:MANY])
        wanted = dict.fromkeys([*self.pointed_to, *by_relevance, *reads])
        found.unshown = list(filterfalse(texts.__contains__, wanted))
        if self.request.with_instructions:
            found.instructions = instructions_for(self.tree, [*editable, *found.new], self.room, shown=texts)

        related = [path for path in self._related(editable) if path not in texts][:MANY]
        related_room = self._room_for_related(related)
        self._add_needed(texts, editable, self.room - found.size - min(related_room, self.room // 4))
        self._add_related(related, min(related_room, self.room - found.size))
        return found

    def _most_relevant(self) -> tuple[list[str], list[str]]:
        """The permitted files to show, and all of them with the likeliest first."""
        tree, paths = self.tree, self.permitted
        if self.all_small or len(paths) < 2:
            return paths, paths
        top = paths
        if len(paths) > FEW:
            # Only words that stay the same over attempts are searched for, so the project is searched once.
            steady = Focus.on(self.request.wording, tests=self.test_code, lines=self.focus.lines)
            scores = ranked(tree, paths, steady, set(_imported(tree, self.test_foci)))
            best = max(scores.values(), default=0)
            top = [path for path in list(scores)[:FEW] if scores[path] >= best / 3] or paths[:FEW]
            paths = list(dict.fromkeys([*scores, *paths]))
        texts = {path: tree.text(path) or "" for path in top}
        named = [path for path in top if is_named(path, texts[path], self.focus)]
        if named and len(paths) > FEW:
            top = named
        elif named:  # The user chose each, so a small one is worth its room even if nothing names it.
            top = [path for path in top if path in named or len(texts[path]) <= self.small]
        added_to = filter(tree.entry, self.request.added_to)
        changed = set(tree.changed_from(tree.at(tree.origin))).intersection(paths)
        return list(dict.fromkeys([*top, *added_to, *sorted(changed)]))[: 2 * FEW], paths

    def _add_needed(self, texts: Mapping[str, str], editable: list[str], room: int) -> None:
        """Shares the room among the editable and the declared files."""
        found = self.found
        weights = {path: 3 if path in editable else 1 for path in texts}
        for path in self.pointed_to[:1]:
            weights[path] *= 2
        waiting_weight = sum(weights.values())
        room_for_whole = 2 * self.small
        # Small files first, so that what they leave goes to the large ones.
        for path in sorted(texts, key=lambda path: len(texts[path])):
            share = room * weights[path] // waiting_weight
            waiting_weight -= weights[path]
            small = max(SMALL, min(self.small, room_for_whole))
            if path in editable:
                blocks = self._editable_blocks(path, texts[path], share, small)
                found.editable += blocks
                found.needs_sections |= needs_sections(texts[path], blocks, self.focus)
            else:
                blocks = show(path, texts[path], self.focus, share, needed=True, small=small)
                found.read_only += blocks
            if not blocks:
                found.unshown.insert(0, path)
            room -= size_of(blocks)
            room_for_whole -= size_of(blocks)
        found.editable.sort(key=lambda block: editable.index(block.path))

    def _editable_blocks(self, path: str, text: str, room: int, small: int) -> list[Block]:
        is_pointed_to = path in self.focus.lines
        is_added_to = bool(_CHANGELOG.search(path)) or (path in self.request.added_to and not is_pointed_to)
        size = Block(path, text).size
        if _is_sweeping(self.request.wording) and not is_added_to:
            small = room
        elif size > small:
            room = min(room, _room_worth(path, size, is_added_to=is_added_to))
        with_ends = is_added_to or not (is_code(path) or is_pointed_to)
        # Among many files with faults, each needs only its faulty parts, and not what those use.
        is_one_of_many = len(self.pointed_to) > FEW and bool(self.focus.lines.get(path))
        needed = size <= min(small, room) or not is_one_of_many
        return show(path, text, self.focus, room, needed=needed, small=small, with_ends=with_ends)

    def _related(self, editable: list[str]) -> list[str]:
        """What may help, and may not change."""
        pointed_to = [path for path in self.focus.lines if path not in self.pointed_to]
        paths = [*filterfalse(is_test, pointed_to), *self.test_foci]
        if self.request.failure or not self.all_small:
            paths += pointed_to
        paths += self.request.suggested
        if self.request.follows_imports:
            paths += [path for path in _imported(self.tree, editable) if path not in self.pointed_to]
        return list(dict.fromkeys(filter(self.tree.entry, paths)))

    def _room_for_related(self, paths: list[str]) -> int:
        if not paths:
            return 0
        if any(self._is_pointed_to_code(path) or path in self.request.suggested for path in paths):
            return RELATED_CHARS + _POINTED_TO_CHARS
        return RELATED_CHARS

    def _is_pointed_to_code(self, path: str) -> bool:
        return path in self.focus.lines and not is_test(path)

    def _add_related(self, paths: Sequence[str], room: int) -> None:
        for path in paths:
            text = self.tree.text(path) or ""
            if path in self.test_foci:
                focus = replace(self.test_foci[path], lines=self.focus.lines)
                blocks = show(path, text, focus, min(room, RELATED_CHARS), needed=not focus.terms)
            elif self._is_pointed_to_code(path):
                blocks = show(path, text, self.focus, min(room, SMALL), needed=len(text) <= SMALL)
            elif path in self.request.suggested:
                blocks = show(path, text, self.focus, min(room, SMALL), needed=True)
            else:
                blocks = show(path, text, self.focus, min(room, RELATED_CHARS), needed=False)
            self.found.read_only += blocks
            room -= size_of(blocks)


def _texts(request: ContextRequest, paths: Sequence[str]) -> dict[str, str]:
    texts = {}
    for path in paths:
        text = request.text(path)
        if text is not None:
            texts[path] = text
    return texts


def _test_code(tree: Tree, test_foci: Mapping[str, Focus]) -> str:
    blocks = []
    for path, focus in test_foci.items():
        blocks += show(path, tree.text(path) or "", focus, RELATED_CHARS, needed=not focus.terms)
    return "\n".join(block.text for block in blocks)


def _declared(request: ContextRequest) -> Iterator[str]:
    for pattern in request.reads:
        if pattern in request.outside or request.tree.entry(pattern):
            yield pattern
        else:
            yield from matching(request.tree, pattern)


def _imported(tree: Tree, paths: Iterable[str]) -> Iterator[str]:
    """The project's own modules that these files import."""
    for path in paths:
        yield from filter(tree.entry, language_of(path).imports(path, tree.text(path) or ""))


def _tests_to_pass(tree: Tree, checks: Sequence[Check], output: str) -> dict[str, Focus]:
    """For each test file, a focus on its tests that matter. `output` is how the checks failed."""
    names: dict[str, list[str]] = {}
    for test in list(dict.fromkeys(_tests(checks, output)))[:_MOST_TESTS]:
        path, _, name = test.partition("::")
        text = tree.text(path)
        if not text:
            continue
        functions = names.setdefault(path, [])
        if name:
            functions.append(name.partition("[")[0].rpartition("::")[2])
        else:
            functions += re.findall(r"def (test\w*)", text)[:_MOST_TESTS]
    return {path: Focus(dict.fromkeys(found, 3), {}) for path, found in names.items()}


def _tests(checks: Sequence[Check], output: str) -> Iterator[str]:
    """The tests that checks name, and those that a command among the checks was seen to fail in."""
    for check in checks:
        if check.kind == "test" and "::" in check.target:
            yield check.target
    yield from _FAILED_TEST.findall(output)
    for check in checks:
        if check.kind not in ("test", "run"):
            continue
        for word in check.target.split():
            if is_test(word) and f"{word}::" not in output:
                yield word


def _is_sweeping(wording: str) -> bool:
    """Whether the work is spread over all of a file."""
    return bool(_THROUGHOUT.search(wording))


def _room_worth(path: str, size: int, *, is_added_to: bool) -> int:
    """The room that a file of this size may take. One that is only added to needs little more than its ends."""
    if is_added_to:
        return _EXCERPT_TO_ADD_TO
    if is_code(path):
        return size if size <= _MOST_WHOLE_CODE else _EXCERPT_OF_CODE
    return size if size <= _MOST_WHOLE else _EXCERPT_OF_TEXT


def evident_files(request: ContextRequest) -> list[str]:
    """Those that a failure or a traceback points to, the crashing one first; then those that the goal names."""
    tree, focus = request.tree, request.focus()
    paths = [*focus.lines, *files_in(without_stack_frames(request.wording), tree)]
    paths += defining_files(tree, focus)
    if len(request.permitted) <= FEW:
        paths += request.permitted
    paths += request.reads
    return [path for path in dict.fromkeys(paths) if request.text(path)][:MANY]


def evident_code(request: ContextRequest, paths: list[str], room: int) -> list[Block]:
    """For a model that can look for the rest: small files whole, and of others what is named or pointed to."""
    focus = request.focus()
    room = min(room, _EVIDENT_CHARS)
    found: list[Block] = []
    for index, path in enumerate(paths):
        left = room - size_of(found)
        if found and left < _LEAST_EVIDENT_FILE:
            break
        share = left if index == len(paths) - 1 else left * 2 // 3
        found += _evident_blocks(path, request.text(path) or "", focus, share, size_of(found))
    return found


def _evident_blocks(path: str, text: str, focus: Focus, room: int, used: int) -> list[Block]:
    whole = Block(path, text.removesuffix("\n"))
    small = _MOST_EVIDENT_FILE if used + whole.size <= _EVIDENT_IN_WHOLE_FILES else SMALL
    if whole.size <= min(room, small):
        return [whole]
    return show(path, text, focus, min(room, _MOST_EVIDENT_FILE), needed=False)
