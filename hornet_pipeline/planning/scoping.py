"""Which files a goal means, read from its own words."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass

from hornet_pipeline.languages.table import CODE_SUFFIXES, is_code
from hornet_pipeline.source.kinds import is_secret, is_test
from hornet_pipeline.source.scope import is_plain, is_protected
from hornet_pipeline.source.tree import Tree

_CODE = "|".join(suffix.removeprefix(".") for suffix in CODE_SUFFIXES)
_NEW_FILE = re.compile(rf"[\w./-]*\w\.({_CODE}|md|rst|txt|toml|yaml|yml|json|html|css|cfg|ini)")
_PATH = re.compile(r"[\w.\\/-]*\w(?![\w(])")
_CLAUSE = re.compile(
    r"[.;!?](?:\s+|$)|\n\s*(?:\n|[-*] )|,? but |,? (?=without\b)|(?:,| and) (?=(?:do not|don.t|leave|never|only)\b)",
    re.I,
)
_HANDS_OFF = re.compile(
    r"\b(not|n.t|never|without)\s+(be\s+)?(chang|modif|touch|edit|alter)"
    r"|\b(alone|unchanged|untouched|read.only|as (it )?is)\b",
    re.I,
)
_ONLY = re.compile(r"\bonly\b", re.I)
_EDITS = r"\b(add|update|edit|change|modify|remove|delete|rewrite|extend|rename|bump|fix)\b"
_IS_EVIDENCE = re.compile(r"\b(pass|fail|see|like|according)", re.I)
_NAME = re.compile(
    r"(?<![\w.])((?:\w+\.)*[^\W\d]\w*)\(|`((?:\w+\.)*[^\W\d]\w*)`|\b([^\W\d]\w*_\w+)\b(?!\.\w)"
)


@dataclass(frozen=True)
class Meant:
    files: tuple[str, ...]
    protected: tuple[str, ...]
    """Files that the goal seems to need changed, and that only the user can open."""


def source_files(tree: Tree) -> list[str]:
    return [path for path in tree.paths if is_code(path) and not is_protected(path, tree)]


def meant(text: str, tree: Tree) -> Meant:
    only, named, barred, protected = [], [], set(), []
    for clause in _CLAUSE.split(text):
        for path in _paths(clause, tree):
            if _HANDS_OFF.search(clause) and not _ONLY.search(clause) and "other than" not in clause:
                barred.add(path)
            elif is_protected(path, tree):
                asks_edit = re.search(_EDITS, clause, re.I) and not _IS_EVIDENCE.search(clause)
                protected += [path] if asks_edit else []
            elif _ONLY.search(clause) and re.search(r"chang|edit|modif|touch", clause, re.I):
                only.append(path)
            else:
                named.append(path)
    found = only or [*named, *_defining(text, tree)]
    if (
        not found
        and not protected
        and len(code := [path for path in source_files(tree) if tree.read(path)][:2]) == 1
    ):
        found = code
    return Meant(
        tuple(path for path in dict.fromkeys(found) if path not in barred), tuple(dict.fromkeys(protected))
    )


def _paths(clause: str, tree: Tree) -> Iterator[str]:
    for word in _PATH.findall(clause):
        path = word.replace("\\", "/").removeprefix("./")
        if not is_plain(path) or is_secret(path, b""):
            continue
        if tree.entry(path):
            yield path
        elif "." in path:
            endings = [known for known in tree.paths if known.endswith(f"/{path}")]
            is_new = (
                not endings
                and _NEW_FILE.fullmatch(path)
                and path.lower() != "node.js"
                and tree.can_hold(path)
            )
            yield from [path] if is_new else endings if len(endings) == 1 else []


def _defining(text: str, tree: Tree) -> Iterator[str]:
    """For each name in the goal, the one file that defines it."""
    names = list(dict.fromkeys("".join(groups) for groups in _NAME.findall(text)))[:40]
    last_parts = "|".join(name.rpartition(".")[2] for name in names)
    homes: dict[str, list[str]] = {}
    for line in (
        tree.store.grep(tree.id, "-o", "-w", "-E", "-e", f"(def|class|function|func|fn) ({last_parts})")
        if names
        else ()
    ):
        path, _, match = os.fsdecode(line).partition("\0")
        if is_code(path) and not is_test(path) and not is_protected(path, tree):
            homes.setdefault(match.split()[-1], []).append(path)
    for name in names:
        module, _, last = name.rpartition(".")
        stem = module.replace(".", "/")
        files = [path for path in (f"{stem}.py", f"src/{stem}.py") if module and tree.entry(path)]
        if len(found := set(files or homes.get(last, []))) == 1:
            yield found.pop()
