"""Which files are tests, expected outputs, settings of tools, or secrets, going by their names."""

import re
from pathlib import PurePosixPath

_TEST = re.compile(
    r"""(^|/)([Tt]ests?|__tests__|__snapshots__|specs?|testdata|[^/]+\.(Unit|Integration)?Tests?)/
      | (^|/)(test_[^/]*|(run)?tests?\.py|[^/]*_(unit)?tests?\.\w+|[^/]*[._](test|spec)\.\w+|test\.\w+)$
      | (^|/)(test-[^/]*|[^/]*-test)\.[cm]?[jt]s$
      | (^|/)(Test[A-Z]\w*|\w*Tests?|\w+IT)\.(java|kt|cs|php|cpp)$""",
    re.VERBOSE,
)
# These three are slow to compile, and few commands need them.
_EXPECTED_OUTPUT = r"""(?xi)
    (^|/)(expected|golden|goldens)(/|([._-][^/]*)?$)
      | [._-](expected|golden|approved)(\.\w+)?$
      | \.snap$"""
_TOOL_SETTINGS = r"""(?x)
    (^|/)(
      # Linters and type checkers
        \.?ruff\.toml | \.?mypy\.ini | \.flake8 | \.?pylintrc | pyrightconfig\.json | \.coveragerc
      | \.hornet\.ya?ml
      | \.pre-commit-config\.yaml | \.eslint(rc(\.\w+)?|ignore) | eslint\.config\.\w+ | biome\.jsonc?
      | \.prettier(rc(\.\w+)?|ignore) | [jt]sconfig(\.[\w-]+)?\.json | \.golangci\.\w+ | staticcheck\.conf
      | \.?(clippy|rustfmt)\.toml | \.clang-(tidy|format) | \.editorconfig | \.shellcheckrc | checkstyle\.xml
      | \.rubocop(_todo)?\.yml | (phpstan(-baseline)?\.neon|\.?phpcs\.xml|psalm\.xml)(\.dist)?
      # Builds, and the runners that they start
      | setup\.py | (vite|babel)\.config\.\w+ | \.babelrc | build\.rs | rust-toolchain(\.toml)?
      | pom\.xml | (build|settings)\.gradle(\.kts)? | gradle\.properties | (gradlew|mvnw) | \.mvn/.*
      | CMakeLists\.txt | [^/]+\.(cmake|mk) | meson\.build | configure(\.ac)? | [Jj]ustfile
      | [^/]+\.(csproj|sln|runsettings) | Directory\.Build\.(props|targets)
      | Gemfile | Rakefile | \.rspec | composer\.json | phpunit\.xml(\.dist)? | \.github/workflows/.*
    )$"""
_LOCK = r"(^|/)([^/]+\.(lock|lockb|lockfile)|package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml)$"
_DEPENDENCY_LIST = r"""(?x)
    (^|/)(
        [^/]*(requirements|constraints)[^/]*(/[^/]+)?\.(txt|in) | pyproject\.toml | setup\.(py|cfg) | Pipfile
      | pylock[^/]*\.toml | environment\.ya?ml | \.python-version | package\.json | pnpm-workspace\.yaml | \.nvmrc
      | Cargo\.toml | rust-toolchain(\.toml)? | go\.(mod|sum|work)
      | pom\.xml | (build|settings)\.gradle(\.kts)? | libs\.versions\.toml
      | Gemfile | [^/]+\.(gemspec|csproj) | composer\.json
    )$"""
_TEST_NAMES = {
    ".py": "test_{}.py",
    ".go": "{}_test.go",
    ".rb": "{}_test.rb",
    ".java": "{}Test.java",
    ".php": "{}Test.php",
    ".cs": "{}Tests.cs",
}
_RUNNER = r"""(?x)
    (^|/)(
        conftest\.py | \.?pytest\.(ini|toml) | tox\.ini | setup\.cfg | pyproject\.toml | noxfile\.py
      | (site|user)customize\.py | [^/]*\.pth | [^/]*\.(dist|egg)-info/.*
      | package\.json | \.npmrc | (jest|vitest|karma|playwright)\.conf(ig)?\.\w+ | \.mocharc\.\w+
      | Cargo\.toml | \.cargo/.* | go\.(mod|work) | (GNUm|M|m)akefile
    )$
    # A module of the project by one of these names would be run in the real runner's place.
    | ^(src/)?(pytest|_pytest|pluggy|unittest|hornet_(pytest(_coverage)?|unittest|outcomes|coverage))(\.py$|/)"""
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
    return bool(re.search(_RUNNER, path))


def configures_tool(path: str) -> bool:
    """A linter, a type checker or a build."""
    return bool(re.search(_TOOL_SETTINGS, path))


def is_lock(path: str) -> bool:
    return bool(re.search(_LOCK, path))


def lists_dependencies(path: str) -> bool:
    """Locks too."""
    return bool(re.search(_DEPENDENCY_LIST, path)) or is_lock(path)


def is_expected_output(path: str) -> bool:
    return bool(re.search(_EXPECTED_OUTPUT, path))


def usual_test_name(path: str, like: str = "") -> str:
    """What to call a file with the tests of this one, without its folder.

    A runner finds tests by their names, so it follows `like`, one of the project's own, where that shows a pattern.
    """
    file = PurePosixPath(path)
    stem = file.parent.name if file.stem == "__init__" and file.parent.name else file.stem
    if pattern := name_pattern(like):
        return pattern.replace("{}", stem)
    return _TEST_NAMES.get(file.suffix, "{}.test" + file.suffix).replace("{}", stem)


def name_pattern(test: str) -> str | None:
    """`{}.spec.js` for `a.spec.js`. None for a name that does not mark a test, such as `helpers.js`."""
    found = re.fullmatch(r"(test[_-])?.+?([._-](?:test|spec))?(\.\w+)", PurePosixPath(test).name)
    if found and (found[1] or found[2]):
        return f"{found[1] or ''}{{}}{found[2] or ''}{found[3]}"
    return None


def is_dependency(path: str) -> bool:
    return bool(re.search(r"(^|/)(\.?venv|node_modules|site-packages)/", path))


def is_secret(path: str, data: bytes) -> bool:
    if _SECRET.search(path):
        return True
    return bool(_KEY_OR_TOKEN.search(data[:16384])) and PurePosixPath(path).suffix not in _CODE


def is_prose(path: str) -> bool:
    return bool(re.search(r"\.(md|mdx|rst|adoc)$|(^|/)(readme[^/]*$|docs?/)", path, re.I))
