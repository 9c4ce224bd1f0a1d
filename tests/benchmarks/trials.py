"""The published projects that `environments` tries, and how their developers prepare and test them."""

import glob
from dataclasses import dataclass, field

# Patterns for the name of each test that passes.
PYTEST = r"^PASSED (.+)$"
UNITTEST = r"^(test\w+ \(.*\))(?:\n.*)? \.\.\. ok$"
TAP = r"^ok \d+ (.*)$"
MOCHA = r"^ +✓ (.*)$"

POSTGRES_BIN = max(glob.glob("/usr/lib/postgresql/*/bin"), default="/usr/bin")
POSTGRES = {
    "run": f"{POSTGRES_BIN}/initdb -D {{data}} -U postgres -A trust -E UTF8 --no-locale"
    # pgspecial makes this database itself only where the locale en_US is installed.
    f" && echo 'create database _test_db' | {POSTGRES_BIN}/postgres --single -D {{data}} postgres"
    f" && {POSTGRES_BIN}/postgres -D {{data}} -p {{port}} -k {{data}} -F",
    "ready": f"{POSTGRES_BIN}/pg_isready -h 127.0.0.1 -p {{port}} -U postgres",
}
POSTGRES_ENV = {"PGHOST": "127.0.0.1", "PGPORT": "{port}", "PGUSER": "postgres"}
REDIS = {"run": "redis-server --bind 127.0.0.1 --port {port} --save ''", "ready": "redis-cli -p {port} ping"}
NPM_INSTALL = "npm install --ignore-scripts --no-audit --no-fund"
NPM_COMPILE = (
    'npm_config_nodedir="$(dirname "$(dirname "$(command -v node)")")" npm install --no-audit --no-fund'
)


def pip_install(arguments):
    return f"python3 -m venv .venv && .venv/bin/pip install -q {arguments}"


@dataclass(frozen=True)
class Trial:
    shape: str
    release: str
    """`name==version` on PyPI, or `name@version` on npm. Several make up a workspace."""
    prepare: str
    suite: str
    passed: str = PYTEST
    is_usual: bool = False
    """`suite` is what anyone would guess, so a user would not write it down."""
    generated: str = ""
    """Files that the release ships, and that are built from its other files. Git ignores them."""
    service: dict | None = None
    env: dict = field(default_factory=dict)
    folder: str = "."
    """Where in the repository the user works."""
    remedy: dict = field(default_factory=dict)
    """The manifest's keys that Hornet has asked for. With `--remedies`, they are given."""


FIRST_SET = {
    "lazy-object-proxy": Trial(
        "C, version from git",
        "lazy-object-proxy==1.11.0",
        pip_install("-e . pytest pytest-benchmark"),
        "pytest -k 'not perf and not proto'",
        remedy={"include": "src/lazy_object_proxy/*.so"},
    ),
    "ciso8601": Trial(
        "C",
        "ciso8601==2.3.2",
        pip_install("-e . pytest pytz"),
        "python -m pytest tests/test_timezone.py",
        remedy={"include": "*.so"},
    ),
    "cymem": Trial(
        "Cython",
        "cymem==2.0.11",
        pip_install("-e . pytest"),
        "pytest",
        is_usual=True,
        generated="*.cpp",
        remedy={"include": "cymem/*.so"},
    ),
    "unix-dgram": Trial(
        "C++ for Node",
        "unix-dgram@2.0.6",
        NPM_COMPILE,
        "npm test",
        r"^> (node test/.*)$",
        is_usual=True,
        remedy={"include": "build/Release/unix_dgram.node"},
    ),
    "pgspecial": Trial(
        "PostgreSQL",
        "pgspecial==2.2.1",
        pip_install("-e . pytest configobj 'psycopg[binary]'"),
        "pytest",
        is_usual=True,
        service=POSTGRES,
        env=POSTGRES_ENV,
    ),
    "pg-cursor": Trial(
        "PostgreSQL",
        "pg-cursor@2.4.2",
        f"{NPM_INSTALL} --save-dev pg@8.4.2",
        "npm test",
        MOCHA,
        is_usual=True,
        service=POSTGRES,
        env=POSTGRES_ENV,
    ),
    "dogpile.cache": Trial(
        "Redis",
        "dogpile.cache==1.3.4",
        pip_install("-e . 'pytest<9' 'redis<6' Mako"),
        "pytest tests/cache/test_redis_backend.py -m 'not time_intensive'",
        service=REDIS,
        env={"DOGPILE_REDIS_PORT": "{port}"},
    ),
    "pyproject-api": Trial(
        "tox, version from git",
        "pyproject-api==1.9.1",
        pip_install("tox tox-uv"),
        "tox -e 3.11 -- tests/test_util.py tests/test_version.py tests/test_main.py",
        generated="src/pyproject_api/_version.py",
        remedy={"include": "src/pyproject_api/_version.py"},
    ),
    "tblib": Trial(
        "tox",
        "tblib==3.1.0",
        pip_install("tox"),
        "tox -e py311 -- pytest tests/test_tblib.py tests/test_issue30.py",
        # tox builds the package for each run, in an environment that pip fills anew.
        remedy={
            "setup": "PIP_NO_INDEX=0 python -m pip download -d wheels setuptools",
            "env": {"PIP_FIND_LINKS": "wheels", "PIP_NO_INDEX": "1"},
        },
    ),
    "fastq": Trial(
        "npm workspace",
        "fastq@1.17.1 reusify@1.0.4",
        "npm init -y && npm pkg set 'workspaces[0]=packages/*' && npm pkg delete devDependencies --workspaces"
        f" && {NPM_INSTALL} --save-dev tape@5",
        "npm run legacy",
        TAP,
        folder="packages/fastq",
        remedy={"suite": "cd packages/fastq && npm run legacy"},
    ),
    "jsonlint": Trial(
        "generated parser",
        "jsonlint@1.6.3",
        f"{NPM_INSTALL} --save-dev test@0.6.0 jison@0.4.18 uglify-js@3 && make build",
        "npm test",
        MOCHA,
        is_usual=True,
        generated="lib/jsonlint.js web/jsonlint.js",
        remedy={"include": "lib/jsonlint.js"},
    ),
    "pyhcl": Trial("generated parser", "pyhcl==0.4.5", pip_install("-e . pytest"), "pytest", is_usual=True),
    "jaraco.functools": Trial(
        "version from git, namespace package",
        "jaraco.functools==4.1.0",
        pip_install("-e . pytest jaraco.classes"),
        "pytest",
        is_usual=True,
    ),
    "dunamai": Trial(
        "tests run git",
        "dunamai==1.23.0",
        pip_install("-e . pytest setuptools"),
        "pytest tests/unit tests/archival",
    ),
    "hatch-fancy-pypi-readme": Trial(
        "uv",
        "hatch-fancy-pypi-readme==25.1.0",
        "uv sync --extra tests",
        "uv run pytest --ignore tests/test_end_to_end.py",  # that file installs from the internet
    ),
    "django-appconf": Trial(
        "Django",
        "django-appconf==1.1.0",
        pip_install("-e . 'django<5.2'"),
        "python -m django test -v 2",
        UNITTEST,
        env={"DJANGO_SETTINGS_MODULE": "tests.test_settings"},
    ),
    "split2": Trial("lint and coverage", "split2@4.2.0", NPM_INSTALL, "npm test", TAP, is_usual=True),
    "sonic-boom": Trial(
        "tap",
        "sonic-boom@4.2.0",
        NPM_INSTALL,
        "npx tap --disable-coverage --allow-empty-coverage -R tap test/end.test.js test/flush-sync.test.js",
        r"^ {4}ok \d+ - (.*?)(?: # time.*)?$",
    ),
    "fast-uri": Trial("tape and tsd", "fast-uri@3.0.6", NPM_INSTALL, "npm test", TAP, is_usual=True),
    "secure-json-parse": Trial(
        "plain",
        "secure-json-parse@4.0.0",
        f"npm pkg delete devDependencies && {NPM_INSTALL} --save-dev tape@5",
        "npm run test:unit",
        TAP,
    ),
}

# Chosen without regard to what Hornet can do, after it had been mended on the first set.
SECOND_SET = {
    "immutables": Trial(
        "C",
        "immutables==0.21",
        pip_install("-e . 'pytest<8' 'mypy<1.5'"),
        "pytest --ignore tests/test_mypy.py",
        remedy={"include": "immutables/*.so"},
    ),
    "lru-dict": Trial(
        "C",
        "lru-dict==1.3.0",
        pip_install("-e . pytest"),
        "pytest",
        is_usual=True,
        remedy={"include": "src/lru/*.so"},
    ),
    "cwcwidth": Trial(
        "Cython",
        "cwcwidth==0.1.10",
        pip_install("-e ."),
        "python -m unittest -v",
        UNITTEST,
        generated="cwcwidth/_impl.c",
        remedy={"include": "cwcwidth/*.so"},
    ),
    "sleep": Trial(
        "C++ for Node",
        "sleep@6.3.0",
        NPM_COMPILE,
        "npm test",
        MOCHA,
        is_usual=True,
        remedy={"include": "build/Release/*.node"},
    ),
    "psycopg2-pool": Trial(
        "PostgreSQL",
        "psycopg2-pool==1.2",
        pip_install("-e . pytest"),
        "pytest tests.py",
        service=POSTGRES,
        env=POSTGRES_ENV,
    ),
    "pg-pool": Trial(
        "PostgreSQL",
        "pg-pool@3.6.1",
        f"{NPM_INSTALL} --save-dev pg@8.11.3",
        # Some of the other files connect to fixed ports.
        "npx mocha test/ending.js test/events.js test/logging.js test/max-uses.js test/sizing.js test/verify.js",
        MOCHA,
        service=POSTGRES,
        env=POSTGRES_ENV,
    ),
    "walrus": Trial(
        "Redis",
        "walrus==0.9.4",
        pip_install("-e . 'redis<6' packaging"),
        "python -m unittest -v walrus.tests",
        UNITTEST,
        service=REDIS,
        env={"WALRUS_REDIS_PORT": "{port}"},
    ),
    "pytest-env": Trial(
        "tox, version from git",
        "pytest-env==1.1.5",
        pip_install("tox tox-uv"),
        "tox -e 3.11 -- tests -rA",
        generated="src/pytest_env/version.py",
    ),
    "pyproject-hooks": Trial(
        "nox",
        "pyproject-hooks==1.2.0",
        pip_install("nox"),
        "nox -s test-3.11 -- tests/test_inplace_hooks.py",
        remedy={
            "setup": "PIP_NO_INDEX=0 python -m pip download -d wheels 'flit_core<4' -r dev-requirements.txt",
            "env": {"PIP_FIND_LINKS": "wheels", "PIP_NO_INDEX": "1"},
        },
    ),
    "define-data-property": Trial(
        "npm workspace",
        "define-data-property@1.1.4 gopd@1.2.0",
        "npm init -y && npm pkg set 'workspaces[0]=packages/*' && npm pkg delete devDependencies --workspaces"
        f" && {NPM_INSTALL} --save-dev tape@5 nyc@10 es-value-fixtures@1 for-each@0.3 hasown@2"
        " has-property-descriptors@1 object-inspect@1 object.getownpropertydescriptors@2 reflect.ownkeys@1",
        "npm run tests-only --workspaces",
        TAP,
    ),
    "jsonpath": Trial(
        "generated parser",
        "jsonpath@1.1.1",
        f"{NPM_INSTALL} && npm run generate",
        "npx mocha -u tdd test",  # the linter in `npm test` needs an older Node
        MOCHA,
        generated="generated/parser.js",
        remedy={"include": "generated/parser.js"},
    ),
    "dotparser": Trial(
        "generated parser",
        "dotparser@1.1.1",
        f"{NPM_INSTALL} && npm run build",
        "npm test",
        r"^ {4}ok \d+ - (.*?)(?: # time.*)?$",
        is_usual=True,
        generated="grammar/dot.js dist/",
        remedy={"include": "grammar/dot.js"},
    ),
    "zipp": Trial(
        "version from git",
        "zipp==3.21.0",
        pip_install("-e '.[test]'"),
        "pytest --ignore tests/test_complexity.py",  # that file fits curves to timings, and fails by chance
    ),
    "termcolor": Trial(
        "version from git", "termcolor==2.5.0", pip_install("-e '.[tests]'"), "pytest", is_usual=True
    ),
    "typing-inspection": Trial("uv", "typing-inspection==0.4.1", "uv sync --group tests", "uv run pytest"),
    "django-classy-tags": Trial(
        "Django",
        "django-classy-tags==4.1.0",
        pip_install("-e . 'django<5'"),
        "python -m django test -v 2 --settings tests.settings",
        UNITTEST,
    ),
    "json-schema-traverse": Trial(
        "lint and coverage", "json-schema-traverse@1.0.0", NPM_INSTALL, "npm test", MOCHA, is_usual=True
    ),
    "pino-std-serializers": Trial(
        "Node's test runner",
        "pino-std-serializers@7.0.0",
        NPM_INSTALL,
        "npx borp test/err.test.js test/err-with-cause.test.js",  # the other files look up a host name
        r"^ *✔ (.*?) \([\d.]+ms\)$",
    ),
    "shell-quote": Trial(
        "tape",
        "shell-quote@1.8.2",
        f"npm pkg delete devDependencies && {NPM_INSTALL} --save-dev tape@5 nyc@10",
        "npm run tests-only",  # `npm test` ends with an audit, which needs the internet
        TAP,
    ),
    "annotated-types": Trial(
        "plain", "annotated-types==0.7.0", pip_install("-e . 'pytest<9'"), "pytest", is_usual=True
    ),
}

SETS = {1: FIRST_SET, 2: SECOND_SET}
