"""What `setup` depends on. When any of it changes, what setup installed is out of date."""

import posixpath
import re

from hornet_pipeline.hashing import fingerprint
from hornet_pipeline.manifest.goal import Goal
from hornet_pipeline.source.tree import Tree

_DEPENDENCY_LIST = re.compile(
    r"""(^|/)(
        [^/]*(requirements|constraints)[^/]*(/[^/]+)?\.(txt|in) | pyproject\.toml | setup\.(py|cfg) | Pipfile
      | pylock[^/]*\.toml | environment\.ya?ml | \.python-version | [^/]+\.(lock|lockb|lockfile)
      | package(-lock)?\.json | npm-shrinkwrap\.json | pnpm-(lock|workspace)\.yaml | \.nvmrc
      | Cargo\.toml | rust-toolchain(\.toml)? | go\.(mod|sum|work)
      | pom\.xml | (build|settings)\.gradle(\.kts)? | libs\.versions\.toml
      | Gemfile | [^/]+\.(gemspec|csproj) | composer\.json
    )$""",
    re.VERBOSE,
)


def setup_inputs(goal: Goal, snapshot: Tree) -> str:
    if not goal.setup:
        return ""
    lists = set(filter(_DEPENDENCY_LIST.search, snapshot.paths))
    # A file with another name counts if it is given as a list, as in `pip install -r deps.txt`.
    for name in re.findall(r"\s(?:-r|-c|--requirement|--constraint)[ =]?([\w./-]+)", "\n".join(goal.setup)):
        lists.add(posixpath.normpath(name))
    entries = [(path, snapshot.entry(path)) for path in sorted(lists) if snapshot.entry(path)]
    return fingerprint(entries, goal.python, goal.env)
