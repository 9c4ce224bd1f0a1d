"""Real changes: the files that differ between successive releases of published packages.

Archives are only read: nothing is built or installed.
"""

import difflib
import hashlib
import html
import os
import re
import subprocess
import sys
import tarfile
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from urllib.parse import urljoin

import httpx

from hornet_pipeline.source.kinds import is_test

PYPI = {
    "arrow": "1.1.1 1.2.0 1.2.1 1.2.2 1.2.3",
    "attrs": "22.2.0 23.1.0 23.2.0",
    "click": "8.1.3 8.1.4 8.1.5 8.1.6 8.1.7",
    "flask": "2.3.2 2.3.3 3.0.0 3.0.1",
    "httpx": "0.25.1 0.25.2 0.26.0 0.27.0",
    "jinja2": "3.1.2 3.1.3 3.1.4 3.1.5",
    "marshmallow": "3.19.0 3.20.0 3.20.1 3.20.2 3.21.0",
    "packaging": "23.0 23.1 23.2 24.0",
    "pluggy": "1.2.0 1.3.0 1.4.0 1.5.0",
    "requests": "2.28.1 2.28.2 2.29.0 2.30.0 2.31.0 2.32.0",
    "urllib3": "2.0.6 2.0.7 2.1.0 2.2.0",
    "werkzeug": "2.3.6 2.3.7 2.3.8 3.0.0",
}
NPM = {
    "axios": "0.25.0 0.26.0 0.26.1 0.27.0 0.27.1 0.27.2",
    "body-parser": "1.18.3 1.19.0 1.19.1 1.19.2 1.20.0 1.20.1 1.20.2",
    "commander": "5.0.0 5.1.0 6.0.0 6.1.0 6.2.0 6.2.1 7.0.0",
    "express": "4.17.1 4.17.2 4.17.3 4.18.0 4.18.1 4.18.2",
    "fast-xml-parser": "4.2.4 4.2.5 4.2.6 4.2.7 4.3.0 4.3.1 4.3.2",
    "fs-extra": "7.0.1 8.0.0 8.0.1 8.1.0 9.0.0 9.0.1 9.1.0",
    "js-yaml": "3.13.0 3.13.1 3.14.0 3.14.1 4.0.0 4.1.0",
    "markdown-it": "12.0.4 12.0.5 12.0.6 12.1.0 12.2.0 12.3.0",
    "mocha": "8.1.3 8.2.0 8.2.1 8.3.0",
    "nodemailer": "6.9.4 6.9.5 6.9.6 6.9.7 6.9.8 6.9.9",
    "object-inspect": "1.12.0 1.12.1 1.12.2 1.12.3 1.13.0 1.13.1",
    "qs": "6.10.3 6.10.4 6.10.5 6.11.0 6.11.1 6.11.2",
}
PARTS = ("tuning", "report")
MAX_BYTES = 60_000
MAX_LINE = 1_000
MAX_GOAL = 4_000
PER_PACKAGE = 20

_CHANGELOG = re.compile(r"(?:changelog|changes|history)(?:\.\w+)?", re.I)
_GENERATED = re.compile(
    r"(?:^|/)(?:dist/|PKG-INFO$|_version\.py$)|\.egg-info/|\.min\.|\.map$|lock(?:\.json)?$"
)


@dataclass(frozen=True)
class Change:
    package: str
    version: str
    path: str
    old: str
    new: str
    goal: str
    check: dict
    beside: dict = field(compare=False)
    """The other files of its project. A Python test needs the code that it tests, as the later release has it."""

    @property
    def name(self):
        return f"{self.package}@{self.version}:{self.path}"


def digest(text):
    return hashlib.sha256(text.encode()).hexdigest()


def packages_of(part):
    """Each registry's packages go to the parts in turn, in the order of their names' hashes."""
    first = PARTS.index(part)
    return sorted(PYPI, key=digest)[first::2] + sorted(NPM, key=digest)[first::2]


def changes_of(package, folder):
    """The package's first changes, in the order of their hashes."""
    versions = (PYPI | NPM)[package].split()
    folder = folder / package
    folder.mkdir(parents=True, exist_ok=True)
    missing = [version for version in versions if not (folder / f"{package}-{version}.tgz").exists()]
    if missing:
        download = download_sdists if package in PYPI else _download_tarballs
        download(package, missing, folder)
    releases = {version: _text_files(folder / f"{package}-{version}.tgz") for version in versions}
    changes = []
    for earlier, later in pairwise(versions):
        changes += _between(package, later, releases[earlier], releases[later])
    return sorted(changes, key=lambda change: digest(change.name))[:PER_PACKAGE]


def _between(package, version, before, after):
    goal = _changelog_words(before, after)
    if not goal:
        return
    for path in sorted(before.keys() & after.keys()):
        old, new = before[path], after[path]
        if old == new or _GENERATED.search(path) or not _is_handwritten(old) or not _is_handwritten(new):
            continue
        if check := _telling_check(path, old, new):
            beside = {}
            if is_test(path) and path.endswith(".py"):
                beside = {name: text for name, text in after.items() if name.endswith(".py") and name != path}
            yield Change(package, version, path, old, new, goal, check, beside)


def _is_handwritten(text):
    return len(text.encode()) <= MAX_BYTES and 0 < max(map(len, text.split("\n"))) <= MAX_LINE


def _changelog_words(before, after):
    for path in sorted(before.keys() & after.keys()):
        if _CHANGELOG.fullmatch(path):
            matcher = difflib.SequenceMatcher(None, before[path].splitlines(), after[path].splitlines())
            added = []
            for operation, _, _, start, end in matcher.get_opcodes():
                if operation != "equal":
                    added += matcher.b[start:end]
            return "\n".join(added).strip()[:MAX_GOAL]
    return ""


def _telling_check(path, old, new):
    """A check that fails before the change and passes after it."""
    for key, having, lacking in (("contains", new, old), ("lacks", old, new)):
        for line in having.splitlines():
            if line.strip() not in lacking:
                return {"file": path, key: line.strip()}
    return None


def _text_files(archive):
    files = {}
    with tarfile.open(archive) as tar:
        for member in tar:
            path = member.name.partition("/")[2]
            if not member.isfile() or path.startswith("/") or ".." in path.split("/"):
                continue
            data = tar.extractfile(member).read()
            try:
                if b"\0" not in data:
                    files[path] = data.decode()
            except UnicodeDecodeError:
                continue
    return files


@cache
def _index_url():
    """pip's help shows the index that it would use, whether configured or its default."""
    command = [sys.executable, "-m", "pip", "download", "--help"]
    wide = os.environ | {"COLUMNS": "1000"}
    usage = subprocess.run(command, env=wide, capture_output=True, text=True, check=True).stdout
    return re.search(r"--index-url <url>.*?\(default:?\s+(\S+?)\)", usage, re.S)[1].rstrip("/")


def download_sdists(package, versions, folder):
    """From the simple index, because `pip download` would run each sdist's build."""
    with httpx.Client(follow_redirects=True, timeout=120) as client:
        page = client.get(f"{_index_url()}/{package}/", headers={"Accept": "text/html"}).raise_for_status()
        for version in versions:
            name = re.escape(f"{package}-{version}.tar.gz")
            link = re.search(f'href="([^"#]*{name})', page.text, re.I)
            if not link:
                sys.exit(f"The index has no sdist of {package} {version}.")
            archive = client.get(urljoin(str(page.url), html.unescape(link[1]))).raise_for_status()
            (folder / f"{package}-{version}.tgz").write_bytes(archive.content)


def _download_tarballs(package, versions, folder):
    command = ["npm", "pack", "--ignore-scripts", "--loglevel=error"]
    names = [f"{package}@{version}" for version in versions]
    subprocess.run([*command, *names], cwd=folder, check=True, stdout=subprocess.DEVNULL)
