"""What the goal or the plan asked for, and the change lacks."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from hornet_pipeline.checks.concerns.change import Change, added_lines
from hornet_pipeline.checks.protected_files import paths_given_to
from hornet_pipeline.checks.runners.node import Node
from hornet_pipeline.concerns import Concern, ConcernKind
from hornet_pipeline.evidence.run import Deliverable
from hornet_pipeline.languages.losses import FileChange
from hornet_pipeline.languages.table import is_code
from hornet_pipeline.manifest.intent import Intent
from hornet_pipeline.source.kinds import is_prose, is_test, name_pattern, usual_test_name
from hornet_pipeline.source.scope import is_glob, loosely_spelt, matches
from hornet_pipeline.source.tree import Tree

_DESCRIPTIONS = {"test": "a test", "changelog": "a changelog entry", "docs": "documentation"}
_CHANGELOG = re.compile(r"change|history|news|release", re.I)
_DOC_COMMENT = re.compile(r"""\s*(r?\"{3}|'{3}|/\*\*|\* |//|# )""")
_CHECKS_SOMETHING = re.compile(
    r"assert|expect\(|should|raises|\bt\.(Error|Fatal)|>>> |\b(def |func )?test", re.I
)
_TEST_IN_SOURCE = re.compile(r"\s*(#\[test\]|>>> )")
CHANGELOG_FILE = re.compile(
    r"(docs?/)?(change-?log|changes|history|news|release[-_]?notes)(\.(md|rst|txt))?", re.I
)
_README_FILE = re.compile(r"readme(\.\w+)?", re.I)


def deliverables_of(
    intent: Intent, tree: Tree, files: Sequence[str], suite: str | None = None
) -> list[Deliverable]:
    """Each with the file where it would go. `files` are those that the goal's code is expected in."""
    paths, wants_a_test = intent.paths_to_change, "test" in intent.deliver
    found = [Deliverable("test" if wants_a_test and is_test(path) else "file", path) for path in paths]
    if wants_a_test and not any(map(is_test, paths)):
        found.append(Deliverable("test", _test_file(tree, files, suite)))
    if "changelog" in intent.deliver:
        found.append(Deliverable("changelog", _existing(CHANGELOG_FILE, tree) or "CHANGELOG.md"))
    if "docs" in intent.deliver:
        found.append(Deliverable("docs", _existing(_README_FILE, tree) or "README.md"))
    return found


def describe(deliverable: Deliverable) -> str:
    if deliverable.kind == "file":
        return f"a change to {deliverable.path}"
    return f"{_DESCRIPTIONS[deliverable.kind]} ({deliverable.path})"


def find(change: Change) -> Iterator[Concern]:
    for deliverable in change.deliverables:
        if not any(_delivers(text, deliverable, change) for text in change.texts):
            text = f"The goal or its plan asks for {describe(deliverable)}, and the change has none. Add it."
            yield Concern(ConcernKind.MISSING, text, deliverable.path)
    lacking = [f"`{name}`" for name in change.intent.new_functions if not _is_there(name, change)]
    if "docstring" in change.intent.deliver and not any(map(_documents, change.texts)):
        lacking.append("a docstring")
    for thing in lacking:
        yield Concern(ConcernKind.MISSING, f"The goal asks for {thing}, and the change has none. Add it.")


def twin_files(change: Change) -> Iterator[Concern]:
    """A new file that was surely meant to be an old one, as only case or spaces tell their names apart."""
    new = {loosely_spelt(text.path): text.path for text in change.texts if not change.before.entry(text.path)}
    for path in change.before.paths if new else ():
        twin = new.get(loosely_spelt(path))
        if twin and change.after.entry(path):
            text = f"{twin} is new, and {path} exists. Change that file, and delete the new one."
            yield Concern(ConcernKind.TWIN_FILE, text, twin)


def _documents(text: FileChange) -> bool:
    return is_prose(text.path) or any(map(_DOC_COMMENT.match, added_lines(text)))


def _is_there(name: str, change: Change) -> bool:
    """A test that waits for it is not enough."""
    holders = change.after.holding("-F", "-w", "-e", name)
    changed = [text.path for text in change.texts]
    return any(path in changed or not is_test(path) for path in holders)


def _delivers(text: FileChange, deliverable: Deliverable, change: Change) -> bool:
    snapshot = change.before
    if deliverable.kind == "file":
        # "Add helpers.py" does not say in which folder.
        is_new_namesake = not snapshot.entry(text.path) and text.path.endswith(f"/{deliverable.path}")
        return matches((deliverable.path,), text.path) or (
            is_new_namesake and not snapshot.entry(deliverable.path)
        )
    added = added_lines(text)
    if deliverable.kind == "test":
        pattern = _CHECKS_SOMETHING.search if is_test(text.path) else _TEST_IN_SOURCE.match
        return any(pattern(line) for line in added)
    is_changelog = not is_code(text.path) and bool(_CHANGELOG.search(text.path))
    if deliverable.kind == "changelog":
        return is_changelog and bool(added)
    return is_prose(text.path) and not is_changelog


def _existing(name: re.Pattern[str], tree: Tree) -> str | None:
    return next((path for path in tree.paths if name.fullmatch(path)), None)


def _test_file(tree: Tree, files: Sequence[str], suite: str | None) -> str:
    """The test file of the code, or a new one like the project's others: in any case, one that the suite runs."""
    for path in files:
        if is_test(path) and not is_glob(path):
            return path
    code = [path for path in files if is_code(path) and not is_glob(path)]
    code = code or [path for path in tree.paths if is_code(path) and not is_test(path)]
    if not code:
        return "tests"
    subject = PurePosixPath(code[0])
    suffixes = Node.suffixes if subject.suffix in Node.suffixes else (subject.suffix,)
    tests = [path for path in tree.ending(suffixes) if is_test(path)]
    named = paths_given_to(suite or "", tree)
    listed = [path for path in tests if matches(named, path)]
    tests = sorted(
        listed or tests, key=lambda path: (not name_pattern(path), not path.endswith(subject.suffix))
    )
    for test in tests:
        if re.sub(r"[._-]?(tests?|spec)[._-]?", "", PurePosixPath(test).stem, flags=re.I) == subject.stem:
            return test
    beside_code = [test for test in tests if PurePosixPath(test).parent == subject.parent]
    like = next(iter(beside_code + tests), code[0])
    new = str(PurePosixPath(like).with_name(usual_test_name(code[0], like)))
    return like if listed and not matches(named, new) else new
