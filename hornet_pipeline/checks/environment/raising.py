"""Raising a package's version in the lists that name it. All else in them stays as it is."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from packaging.utils import canonicalize_name

from hornet_pipeline.checks.environment.lists import (
    declared,
    is_understood,
    list_text,
    spellings,
    with_list_text,
)
from hornet_pipeline.checks.environment.locks import is_made_by_a_tool
from hornet_pipeline.manifest.goal import Upgrade
from hornet_pipeline.source.tree import Tree

_CLAUSES = r"(?: *,? *(?:===?|[<>]=?|[~!]=) *[\w.*+!-]+)*"
_FOR_AN_OLDER_PYTHON = re.compile(r" *;[^,\n]*?python_(full_)?version *<")


@dataclass(frozen=True)
class Raised:
    path: str
    package: str
    range: str
    text: str
    """As the list now has it."""


def raise_versions(
    tree: Tree, lists: Iterable[str], upgrades: Iterable[Upgrade]
) -> tuple[Tree, list[Raised]]:
    done = []
    paths = [path for path in lists if is_understood(path) and not is_made_by_a_tool(tree, path)]
    for upgrade in upgrades:
        for path in paths:
            for start, end, raised in _places(list_text(tree, path) or "", path, upgrade):
                text = list_text(tree, path) or ""
                tried = with_list_text(tree, path, text[:start] + raised.text + text[end:])
                # The name may also stand among keywords, or in a script.
                new = Counter(declared(tried, path)) - Counter(declared(tree, path))
                if any(canonicalize_name(each.name) == canonicalize_name(upgrade.package) for each in new):
                    tree = tried
                    done.append(raised)
    return tree, list(dict.fromkeys(done))


def _places(text: str, path: str, upgrade: Upgrade) -> Iterator[tuple[int, int, Raised]]:
    """From the end, so that an edit leaves the others where they are."""
    if path.endswith(".json"):
        pattern, ending, new_range = rf'("{re.escape(upgrade.package)}"\s*:\s*")([^"]*)"', '"', _npm_range
    else:
        name = spellings(upgrade.package)
        pattern = rf"(?<![\w.-])({name}(?:\[[^\]]*\])?)(?![\w.-])( *\({_CLAUSES} *\)|{_CLAUSES})"
        ending, new_range = "", _python_range
    for found in reversed(list(re.finditer(pattern, text, re.I))):
        if _FOR_AN_OLDER_PYTHON.match(text, found.end()):  # it is there because the new version will not run
            continue
        wanted = new_range(found[2].strip(" ()"), upgrade.to)
        yield found.start(), found.end(), Raised(path, upgrade.package, wanted, found[1] + wanted + ending)


def _python_range(old: str, to: str) -> str:
    """A bare version is written in the old range's style."""
    if not to[0].isdigit():
        return to
    if old.startswith("=="):
        return f"=={to}.*" if old.endswith("*") else f"=={to}"
    if old.startswith("~="):
        return f"~={to}" if "." in to else f"~={to}.0"
    if "<" in old:
        major, minor, *_ = [*map(int, re.findall(r"\d+", to)), 0]
        return f">={to},<{major + 1}" if major else f">={to},<0.{minor + 1}"
    return f">={to}"


def _npm_range(old: str, to: str) -> str:
    if not to[0].isdigit() or re.fullmatch(r"\d[\w.+-]*", old):
        return to
    return f"~{to}" if old.startswith("~") else f"^{to}"
