"""The packages, their split, and their releases as projects."""

import re
import tarfile
from dataclasses import dataclass

from benchmarks.race import cache

from hornet_pipeline.source.kinds import is_test
from support.releases import digest, download_sdists

_CHANGELOG = re.compile(r"(?:^|/)(?:changelog|changes|history|news|versions)(?:\.(?:md|rst|txt))?$", re.I)


@dataclass(frozen=True)
class Package:
    name: str
    source: tuple[str, ...]
    """How the paths of its code start."""
    tests: str
    versions: str
    """Successive releases. Faults are planted in the last whose suite is green."""

    def is_source(self, path):
        return path.endswith(".py") and path.startswith(self.source) and not is_test(path)


_TUNING = (
    Package(
        "boltons",
        ("boltons/",),
        "tests",
        "23.0.0 23.1.0 23.1.1 24.0.0 24.1.0 25.0.0 26.0.0 26.1.0",
    ),
    Package(
        "cachetools",
        ("cachetools/", "src/"),
        "tests",
        "2.0.0 2.0.1 2.1.0 3.0.0 3.1.0 3.1.1 4.0.0 4.1.0 4.1.1 4.2.0 4.2.1 4.2.2 4.2.3 4.2.4 5.0.0 5.1.0 "
        "5.2.0 5.2.1 5.3.0 5.3.1 5.3.2 5.3.3 5.4.0 5.5.0 5.5.1 5.5.2 6.0.0 6.1.0 6.2.0",
    ),
    Package(
        "humanize",
        ("src/",),
        "tests",
        "3.7.0 3.7.1 3.8.0 3.9.0 3.10.0 3.11.0 3.12.0 3.13.0 3.13.1 3.14.0 4.0.0 4.1.0 4.2.0 4.2.1 4.2.2 "
        "4.2.3 4.3.0 4.4.0 4.5.0 4.6.0 4.7.0 4.8.0 4.9.0 4.10.0 4.11.0 4.12.0 4.12.1 4.12.2 4.12.3",
    ),
    Package(
        "inflect",
        ("inflect.py", "inflect/"),
        "tests",
        "2.1.0 3.0.1 3.0.2 4.0.0 4.1.0 4.1.1 5.0.1 5.0.2 5.0.3 5.2.0 5.3.0 5.4.0 5.5.1 5.5.2 5.6.0 5.6.1 5.6.2",
    ),
    Package(
        "more-itertools",
        ("more_itertools/",),
        "tests",
        "8.0.0 8.0.1 8.0.2 8.1.0 8.2.0 8.3.0 8.4.0 8.5.0 8.6.0 8.7.0 8.8.0 8.9.0 8.10.0 8.11.0 8.12.0 "
        "8.13.0 8.14.0 9.0.0 9.1.0",
    ),
    Package(
        "parse",
        ("parse.py",),
        "test_parse.py tests",
        "1.8.4 1.9.0 1.9.1 1.11.0 1.11.1 1.12.0 1.12.1 1.14.0 1.15.0 1.16.0 1.17.0 1.18.0 1.19.0 1.19.1 "
        "1.20.0 1.20.1 1.20.2",
    ),
    Package(
        "pyasn1",
        ("pyasn1/",),
        "tests",
        "0.3.6 0.3.7 0.4.1 0.4.2 0.4.3 0.4.4 0.4.5 0.4.6 0.4.7 0.4.8 0.5.0 0.5.1 0.6.0 0.6.1",
    ),
    Package(
        "schema",
        ("schema.py", "schema/"),
        "test_schema.py",
        "0.6.5 0.6.6 0.6.7 0.6.8 0.7.0 0.7.1 0.7.2 0.7.3 0.7.4 0.7.5 0.7.6 0.7.7",
    ),
    Package(
        "semver",
        ("semver.py", "src/"),
        "test_semver.py tests",
        "2.8.1 2.9.0 2.9.1 2.10.0 2.10.1 2.10.2 2.11.0 2.12.0 2.13.0 3.0.0 3.0.1 3.0.2 3.0.3 3.0.4",
    ),
    Package(
        "sqlparse",
        ("sqlparse/",),
        "tests",
        "0.2.2 0.2.3 0.2.4 0.3.0 0.3.1 0.4.0 0.4.1 0.4.2 0.4.3 0.4.4 0.5.0 0.5.1 0.5.2 0.5.3",
    ),
    Package(
        "tabulate",
        ("tabulate.py", "tabulate/"),
        "test",
        "0.8.3 0.8.4 0.8.5 0.8.6 0.8.7 0.8.8 0.8.9 0.8.10 0.9.0",
    ),
    Package(
        "toolz",
        ("toolz/",),
        "toolz",
        "0.7.4 0.8.0 0.8.1 0.8.2 0.9.0 0.10.0 0.11.0 0.11.1 0.11.2 0.12.0 0.12.1 1.0.0",
    ),
)
_REPORT = (
    Package(
        "markdown",
        ("markdown/",),
        "tests",
        "3.4 3.4.1 3.4.2 3.4.3 3.4.4 3.5 3.5.1 3.5.2 3.6 3.7 3.8 3.8.1 3.8.2 3.9 3.10",
    ),
    Package("mistletoe", ("mistletoe/",), "test", "0.9.0 1.0.0 1.0.1 1.1.0 1.2.0 1.2.1 1.3.0 1.4.0 1.5.0"),
    Package(
        "nameparser",
        ("nameparser/",),
        "tests.py",
        "1.0.2 1.0.3 1.0.4 1.0.5 1.0.6 1.1.0 1.1.1 1.1.2 1.1.3",
    ),
    Package(
        "pyflakes",
        ("pyflakes/",),
        "pyflakes/test",
        "2.2.0 2.3.0 2.3.1 2.4.0 2.5.0 3.0.0 3.0.1 3.1.0 3.2.0 3.3.0 3.3.1 3.3.2 3.4.0",
    ),
    Package(
        "simpleeval",
        ("simpleeval.py",),
        "test_simpleeval.py",
        "0.9.5 0.9.6 0.9.7 0.9.8 0.9.10 0.9.11 0.9.12 0.9.13 1.0.0 1.0.1 1.0.2 1.0.3",
    ),
    Package(
        "w3lib",
        ("w3lib/",),
        "tests",
        "1.19.0 1.20.0 1.21.0 1.22.0 2.0.0 2.0.1 2.1.0 2.1.1 2.1.2 2.2.0 2.2.1 2.3.0 2.3.1",
    ),
    Package(
        "xmltodict",
        ("xmltodict.py",),
        "tests",
        "0.10.2 0.11.0 0.12.0 0.13.0 0.14.0 0.14.1 0.14.2 0.15.0 0.15.1 1.0.0 1.0.1 1.0.2 1.0.3 1.0.4",
    ),
)
"""No rule is fitted to these. Once one is, they are for tuning, and others must take their place."""
PACKAGES = {package.name: package for package in (*_TUNING, *_REPORT)}


def packages_of(part):
    """In the order of their names' hashes."""
    packages = [package for package in PACKAGES.values() if (package in _REPORT) == (part == "report")]
    return sorted(packages, key=lambda package: digest(package.name))


def folder_of(package):
    return cache.FOLDER / "packages" / package.name


def files_of(package, version):
    """A release without its changelog, which describes the fixes, and with plain settings for pytest."""
    archive = folder_of(package) / f"{package.name}-{version}.tgz"
    if not archive.exists():
        archive.parent.mkdir(parents=True, exist_ok=True)
        download_sdists(package.name, [version], archive.parent)
    files = {}
    with tarfile.open(archive) as tar:
        for member in tar:
            path = member.name.partition("/")[2]
            is_hidden = any(part.startswith(".") or not part for part in path.split("/"))
            if member.isfile() and not is_hidden and not _CHANGELOG.search(path):
                files[path] = tar.extractfile(member).read()
    settings = f"[pytest]\ntestpaths = {package.tests}\n"
    if "src/" in package.source:
        settings += "pythonpath = src\n"
    return files | {"pytest.ini": settings.encode(), ".gitignore": b"__pycache__/\n.pytest_cache/\n"}
