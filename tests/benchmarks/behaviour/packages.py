"""The packages, their split, and their releases as projects.

Each is the work of its own authors, under the licence in its sdist. They are downloaded, and never copied here.
"""

import re
import tarfile
from functools import lru_cache

from benchmarks.behaviour import cache
from benchmarks.bugs import packages as bugs
from benchmarks.bugs.packages import Package

from support.releases import PARTS, digest, download_sdists

_NEEDLESS = re.compile(r"^(docs?|benchmarks?|bench|fuzz)/|(^|/)(changelog|changes|history|news)[^/]*$", re.I)
_SHARED = ("boltons", "cachetools", "humanize", "parse", "schema", "semver", "sqlparse", "tabulate", "toolz")
_TABLE = (
    *(bugs.PACKAGES[name] for name in _SHARED),
    Package("cssselect", ("cssselect/",), "tests", "1.0.0 1.0.1 1.0.3 1.1.0 1.2.0 1.3.0 1.4.0 1.5.0 1.6.0"),
    Package(
        "funcy",
        ("funcy/",),
        "tests",
        "1.10 1.10.1 1.10.2 1.10.3 1.11 1.12 1.13 1.14 1.15 1.16 1.17 1.18 2.0 2.1",
    ),
    Package(
        "h11", ("h11/",), "h11/tests", "0.8.0 0.8.1 0.9.0 0.10.0 0.11.0 0.12.0 0.13.0 0.14.0 0.15.0 0.16.0"
    ),
    Package("itsdangerous", ("src/",), "tests", "1.1.0 2.0.0 2.0.1 2.1.0 2.1.1 2.1.2 2.2.0"),
    Package(
        "pathspec",
        ("pathspec/",),
        "pathspec/tests tests",
        "0.5.9 0.6.0 0.7.0 0.8.0 0.8.1 0.9.0 0.10.0 0.10.1 0.10.2 0.10.3 0.11.0 0.11.1 0.11.2 0.12.0 0.12.1",
    ),
    Package(
        "prettytable",
        ("src/",),
        "tests",
        "2.0.0 2.1.0 2.2.0 2.2.1 2.3.0 2.4.0 2.5.0 3.0.0 3.1.0 3.1.1 3.2.0 3.3.0 3.4.0 3.4.1 3.5.0 3.6.0 "
        "3.7.0 3.8.0 3.9.0 3.10.0 3.10.1 3.10.2 3.11.0 3.12.0",
    ),
    Package("rfc3986", ("src/",), "tests", "1.0.0 1.1.0 1.2.0 1.3.0 1.3.1 1.3.2 1.4.0 1.5.0 2.0.0"),
    Package(
        "schedule", ("schedule/",), "test_schedule.py", "0.4.3 0.5.0 0.6.0 1.0.0 1.1.0 1.2.0 1.2.1 1.2.2"
    ),
    Package(
        "tinydb",
        ("tinydb/",),
        "tests",
        "4.0.0 4.1.0 4.1.1 4.2.0 4.3.0 4.4.0 4.5.0 4.5.1 4.5.2 4.6.0 4.6.1 4.7.0 4.7.1 4.8.0 4.8.1 4.8.2 4.9.0",
    ),
    Package(
        "tomlkit",
        ("tomlkit/",),
        "tests",
        "0.9.0 0.9.1 0.9.2 0.10.0 0.10.1 0.10.2 0.11.0 0.11.1 0.11.2 0.11.3 0.11.4 0.11.5 0.11.6 0.11.7 "
        "0.11.8 0.12.0 0.12.1 0.12.2 0.12.3 0.12.4 0.12.5 0.13.0 0.13.1 0.13.2 0.13.3",
    ),
    Package(
        "voluptuous",
        ("voluptuous/",),
        "voluptuous/tests/tests.py",
        "0.11.1 0.11.3 0.11.5 0.11.7 0.12.0 0.12.1 0.12.2 0.13.0 0.13.1 0.14.0 0.14.1 0.14.2 0.15.0 0.15.1 "
        "0.15.2 0.16.0",
    ),
)
PACKAGES = {package.name: package for package in _TABLE}


def packages_of(part):
    """The packages go to the parts in turn, in the order of their names' hashes."""
    return [PACKAGES[name] for name in sorted(PACKAGES, key=digest)[PARTS.index(part) :: 2]]


@lru_cache(maxsize=8)
def files_of(name, version):
    """A release with plain settings for pytest. Do not change what is returned."""
    archive = cache.FOLDER / "packages" / f"{name}-{version}.tgz"
    if not archive.exists():
        archive.parent.mkdir(parents=True, exist_ok=True)
        download_sdists(name, [version], archive.parent)
    files = {}
    with tarfile.open(archive) as tar:
        for member in tar:
            path = member.name.partition("/")[2]
            is_hidden = any(part.startswith(".") or not part for part in path.split("/"))
            if member.isfile() and not is_hidden and not _NEEDLESS.search(path):
                files[path] = tar.extractfile(member).read()
    home = "src/" if any(path.startswith("src/") for path in files) else ""
    if not any(".egg-info/" in path for path in files):  # Some ask for their own version as they load.
        files[f"{home}{name}.egg-info/PKG-INFO"] = f"Name: {name}\nVersion: {version}\n".encode()
    tests = [
        folder for folder in PACKAGES[name].tests.split() if any(path.startswith(folder) for path in files)
    ]
    settings = f"[pytest]\ntestpaths = {' '.join(tests)}\n" + ("pythonpath = src\n" if home else "")
    return files | {"pytest.ini": settings.encode(), ".gitignore": b"__pycache__/\n.pytest_cache/\n"}
