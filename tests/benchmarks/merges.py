"""Two neighbours are taken out of a published file, each side puts one back, and the merge should give the file.

PYTHONPATH=tests python -m benchmarks.merges FOLDER... [--each 300] [--seed 1] [--show]
"""

import argparse
import difflib
import random
import re
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path

from hornet_pipeline.edits.merging import _merge_by_git, merge_file
from hornet_pipeline.languages.table import language_of

SUFFIXES = (".py", ".js", ".ts", ".go", ".rs", ".java", ".c")


def definitions(path, lines):
    """Each as a range of lines, with the comments and the blank lines above it."""
    for item in language_of(path).contents(path, "".join(lines)):
        if item.kind in ("function", "type"):
            start = item.first - 1
            while start and re.match(r"\s*(#(?!if|end|else|inc|def)|//|/\*|\*|$)", lines[start - 1]):
                start -= 1
            yield (item.owner, range(start, item.last))


def imports(path, lines):
    for at, line in enumerate(lines):
        if re.match(r"(import|from|use|#include|const \w+ = require\()\b.*[^({,\\]\n", line):
            yield ("", range(at, at + 1))


def entries(path, lines):
    for at, line in enumerate(lines):
        if re.match(r" {0,2}[-*] ", line):
            end = at + 1
            while end < len(lines) and re.match(r" {2,}[^-*\s]", lines[end]):
                end += 1
            yield ("", range(at, end))


def neighbours(find, path, lines):
    by_owner = defaultdict(list)
    for owner, span in find(path, lines):
        by_owner[owner].append(span)
    pairs = [pair for spans in by_owner.values() for pair in pairwise(spans)]
    return [(one, other) for one, other in pairs if one.stop == other.start and one.start]


def outcome(path, lines, first, second, show):
    def without(*spans):
        return "".join(
            line for at, line in enumerate(lines) if not any(at in span for span in spans)
        ).encode()

    sides = without(first, second), without(second), without(first)
    if language_of(path).syntax_error(sides[0].decode()) or sides[1] == sides[2]:
        return None
    merged, by_git = merge_file(path, *sides), _merge_by_git(*sides)
    if merged == without():
        found = "the same"
    elif merged is None:
        found = "conflict"
    elif sorted(filter(bytes.strip, merged.splitlines())) == sorted(
        filter(bytes.strip, without().splitlines())
    ):
        found = "other order or spacing"
    else:
        found = "other lines"
    if show and found != "the same":
        changes = difflib.unified_diff(lines, merged.decode().splitlines(True), n=1) if merged else []
        text = "".join(changes) or "".join(lines[first.start : second.stop])
        print(f"--- {found}: {path}:{first.start}\n{text[:700]}")
    return found, by_git is not None


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+", metavar="FOLDER")
    parser.add_argument("--each", type=int, default=300, help="Files for each kind.")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--show", action="store_true")
    options = parser.parse_args()
    chance = random.Random(options.seed)
    files = sorted(file for folder in options.folders for file in folder.rglob("*") if file.is_file())
    files = [file for file in files if file.stat().st_size < 60_000]
    kinds = {f"definitions in {suffix}": (definitions, f".*\\{suffix}") for suffix in SUFFIXES}
    kinds["imports"] = (imports, r".*\.(py|js|ts|rs|java|c)")
    kinds["changelog entries"] = (entries, r"(?i)(change|history|news).*\.(md|rst|txt)")
    for kind, (find, names) in kinds.items():
        chosen = [file for file in files if re.fullmatch(names, file.name)]
        chance.shuffle(chosen)
        counts, by_git = Counter(), 0
        for file in chosen:
            lines = [f"{line}\n" for line in file.read_text(errors="replace").removesuffix("\n").split("\n")]
            pairs = neighbours(find, str(file), lines)
            if pairs and (found := outcome(str(file), lines, *chance.choice(pairs), options.show)):
                counts[found[0]] += 1
                by_git += found[1]
            if counts.total() == options.each:
                break
        if counts:
            print(
                f"{kind}: {dict(counts.most_common())}. git alone merges {by_git} of {counts.total()}",
                flush=True,
            )


if __name__ == "__main__":
    main()
