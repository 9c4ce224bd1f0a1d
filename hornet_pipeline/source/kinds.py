"""Which files are tests, test-runner configuration, or secrets."""

import re
from pathlib import PurePosixPath

_TEST = re.compile(
    r"""(^|/)(tests?|__tests__|__snapshots__|specs?|testdata)/
      | (^|/)(test_[^/]*|(run)?tests?\.py|[^/]*_tests?\.\w+|[^/]*[._](test|spec)\.\w+|test\.\w+)$
      | (^|/)(test-[^/]*|[^/]*-test)\.[cm]?[jt]s$""",
    re.VERBOSE,
)
_RUNNER = re.compile(
    r"""(^|/)(
        conftest\.py | \.?pytest\.(ini|toml) | tox\.ini | setup\.cfg | pyproject\.toml | noxfile\.py
      | (site|user)customize\.py | [^/]*\.pth | [^/]*\.(dist|egg)-info/.*
      | package\.json | \.npmrc | (jest|vitest|karma|playwright)\.conf(ig)?\.\w+ | \.mocharc\.\w+
      | Cargo\.toml | \.cargo/.* | go\.(mod|work) | (GNUm|M|m)akefile
    )$
    # A module of the project by one of these names would be run in the real runner's place.
    | ^(src/)?(pytest|_pytest|pluggy|unittest|hornet_(pytest|unittest|outcomes))(\.py$|/)""",
    re.VERBOSE,
)
_SECRET = re.compile(
    r"""(^|/)(
        \.env | \.env\.(?!example$|sample$|template$|dist$)[^/]+ | [^/]+\.env | \.envrc
      | id_(rsa|dsa|ecdsa|ed25519)(_sk)? | [^/]+\.(p12|pfx|jks|keystore|ppk)
      | [._]netrc | \.pypirc | \.pgpass | \.git-credentials | \.aws/credentials
    )$""",
    re.VERBOSE,
)
_KEY_OR_TOKEN = re.compile(rb"-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----(\\n|\s)+[\w+/]|:_authToken=[^$]")
# Leaving out a source file for a key that it quotes would break the project.
_CODE = frozenset({".py", ".js", ".mjs", ".cjs", ".ts", ".go", ".rs", ".c", ".h", ".java", ".md", ".rst"})


def is_test(path: str) -> bool:
    return bool(_TEST.search(path))


def configures_runner(path: str) -> bool:
    return bool(_RUNNER.search(path))


def is_dependency(path: str) -> bool:
    return bool(re.search(r"(^|/)(\.?venv|node_modules|site-packages)/", path))


def is_secret(path: str, data: bytes) -> bool:
    if _SECRET.search(path):
        return True
    return bool(_KEY_OR_TOKEN.search(data[:16384])) and PurePosixPath(path).suffix not in _CODE
