"""Choosing the files that a request shows, within the room that it has."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import filterfalse
from pathlib import Path

from hornet_pipeline.context.excerpt import SMALL, Block, show
from hornet_pipeline.context.relevance import Focus, is_named, ranked
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.manifest.goal import Check
from hornet_pipeline.source.kinds import is_test
from hornet_pipeline.source.scope import matching
from hornet_pipeline.source.text import shown
from hornet_pipeline.source.tree import Tree

FEW = 4
"""Permitted files to show, unless all of them are small."""
RELATED_CHARS = 2000
_FAILED_TEST = re.compile(r"^(?:FAILED )?(\S+\.py::[\w:]+)", re.M)


@dataclass
class PromptFiles:
    editable: list[Block] = field(default_factory=list)
    read_only: list[Block] = field(default_factory=list)
    new: list[str] = field(default_factory=list)
    unshown: list[str] = field(default_factory=list)
    """Left out for lack of room or relevance. The prompt names a few, for READ."""


@dataclass(frozen=True)
class ContextRequest:
    tree: Tree
    permitted: Sequence[str]
    reads: Sequence[str]
    outside: Mapping[str, Path]
    checks: Sequence[Check]
    wording: str
    failure: str = ""
    clues: str = ""
    """How the checks failed before any change. It guides the choice of code, and is not shown."""
    follows_imports: bool = True
    """A revision is shown only its files and what it declares."""

    def text(self, path: str) -> str | None:
        if path in self.outside and self.outside[path].is_file():
            return shown(path, self.outside[path].read_bytes())
        return self.tree.text(path)


def gather(request: ContextRequest, room: int) -> PromptFiles:
    tree = request.tree
    absent = tree.lacking(request.permitted)
    prompt_files = PromptFiles(new=[path for path in request.permitted if path in absent])
    editable = [path for path in request.permitted if path not in absent]
    all_small = _all_small(tree, editable, min(room, 2 * SMALL))
    if all_small:
        # There is nothing to find, and a small model may answer with any test that it is shown.
        test_checks = [check for check in request.checks if check.kind == "test"]
        request = replace(request, clues="", checks=test_checks)
    tests = _test_code(request)
    focus = Focus.on(request.wording, request.failure or request.clues, "\n".join(tests.values()))
    if len(editable) > 1 and not all_small:
        editable, prompt_files.unshown = _most_relevant(request, editable, focus, tests)

    reads = [path for path in _declared(request) if path not in editable]
    texts = _texts(request, editable + reads[: 3 * FEW])
    prompt_files.unshown += [path for path in reads if path not in texts]
    nearby = list(tests)
    if request.follows_imports:
        nearby += [*focus.lines, *_imported(tree, editable)]
    related = [path for path in dict.fromkeys(nearby) if path not in texts]
    reserve = min(RELATED_CHARS, room // 5) if related else 0

    room -= _add_needed(prompt_files, texts, editable, focus, room - reserve)
    prompt_files.read_only += _related_blocks(request, related[:12], focus, min(room, RELATED_CHARS))
    return prompt_files


def _texts(request: ContextRequest, paths: Sequence[str]) -> dict[str, str]:
    texts = {}
    for path in paths:
        text = request.text(path)
        if text is not None:
            texts[path] = text
    return texts


def _add_needed(
    prompt_files: PromptFiles, texts: Mapping[str, str], editable: list[str], focus: Focus, room: int
) -> int:
    """Shares the room among the editable and the declared files. Returns how much of it they took."""
    weights = {path: 3 if path in editable else 1 for path in texts}
    waiting_weight = sum(weights.values())
    taken = 0
    # Small files first, so that what they leave goes to the large ones.
    for path in sorted(texts, key=lambda path: len(texts[path])):
        share = (room - taken) * weights[path] // waiting_weight
        waiting_weight -= weights[path]
        blocks = show(path, texts[path], focus, share, needed=True)
        if not blocks:
            prompt_files.unshown.insert(0, path)
        elif path in editable:
            prompt_files.editable += blocks
        else:
            prompt_files.read_only += blocks
        taken += _size(blocks)
    prompt_files.editable.sort(key=lambda block: editable.index(block.path))
    return taken


def _related_blocks(request: ContextRequest, paths: Sequence[str], focus: Focus, room: int) -> list[Block]:
    test_foci = _test_foci(request)
    found: list[Block] = []
    for path in paths:
        text = request.tree.text(path) or ""
        if path in test_foci:
            wanted = replace(test_foci[path], lines=focus.lines)
            blocks = show(path, text, wanted, room, needed=not wanted.terms)
        else:
            blocks = show(path, text, focus, room, needed=False)
        found += blocks
        room -= _size(blocks)
    return found


def _size(blocks: Sequence[Block]) -> int:
    return sum(block.size for block in blocks)


def _all_small(tree: Tree, paths: Sequence[str], room: int) -> bool:
    return len(paths) <= 3 * FEW and sum(Block(path, tree.text(path) or "").size for path in paths) <= room


def _tests(request: ContextRequest) -> Iterator[str]:
    """The tests that checks name, and those that a command among the checks was seen to fail in."""
    for check in request.checks:
        if check.kind == "test" and "::" in check.target:
            yield check.target
    yield from _FAILED_TEST.findall(request.clues)
    for check in request.checks:
        if check.kind not in ("test", "run"):
            continue
        for word in check.target.split():
            if is_test(word) and f"{word}::" not in request.clues:
                yield word


def _test_code(request: ContextRequest) -> dict[str, str]:
    """A test that must pass says, in its own source, which names matter."""
    code: dict[str, str] = {}
    for path, focus in _test_foci(request).items():
        blocks = show(path, request.tree.text(path) or "", focus, RELATED_CHARS, needed=not focus.terms)
        code[path] = "\n".join(block.text for block in blocks)
    return code


def _test_foci(request: ContextRequest) -> dict[str, Focus]:
    names: dict[str, list[str]] = {}
    for test in list(dict.fromkeys(_tests(request)))[:FEW]:
        path, _, name = test.partition("::")
        text = request.tree.text(path)
        if not text:
            continue
        functions = names.setdefault(path, [])
        if name:
            functions.append(name.partition("[")[0].rpartition("::")[2])
        else:
            functions += re.findall(r"def (test\w*)", text)[:FEW]
    return {path: Focus(dict.fromkeys(found, 3), {}) for path, found in names.items()}


def _most_relevant(
    request: ContextRequest, paths: list[str], focus: Focus, tests: Mapping[str, str]
) -> tuple[list[str], list[str]]:
    """Those to show, and the rest."""
    tree = request.tree
    top = paths
    if len(paths) > FEW:
        # Only words that stay the same over attempts are searched for, so the project is searched once.
        steady = replace(Focus.on(request.wording, tests="\n".join(tests.values())), lines=focus.lines)
        scores = dict(ranked(tree, paths, steady, set(_imported(tree, list(tests)))))
        best = max(scores.values(), default=0)
        top = [path for path in list(scores)[:FEW] if scores[path] >= best / 3] or paths[:FEW]
        paths = list(dict.fromkeys([*scores, *paths]))
    texts = {path: tree.text(path) or "" for path in top}
    if named := [path for path in top if is_named(path, texts[path], focus)]:
        # Of a few, the user chose each, so a small one is worth its room even if nothing names it.
        top = [path for path in top if path in named or (len(paths) <= FEW and len(texts[path]) <= SMALL)]
    changed = set(tree.changed_from(tree.at(tree.origin))).intersection(paths)
    chosen = list(dict.fromkeys([*top, *sorted(changed)]))[: 2 * FEW]
    return chosen, list(filterfalse(set(chosen).__contains__, paths))


def _declared(request: ContextRequest) -> Iterator[str]:
    for pattern in request.reads:
        if pattern in request.outside or request.tree.entry(pattern):
            yield pattern
        else:
            yield from matching(request.tree, pattern)


def _imported(tree: Tree, paths: Sequence[str]) -> Iterator[str]:
    """The project's own modules that these files import."""
    for path in paths:
        yield from filter(tree.entry, language_of(path).imports(path, tree.text(path) or ""))
