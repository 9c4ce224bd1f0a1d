"""Real changes to what published projects depend on, and to what they compile, with scripted replies.

PYTHONPATH=tests python -m benchmarks.upgrades WORK [CASE...]

Each case is built twice: with a reply that leaves the suite broken, which must not complete, and then with the mend.
The patch is then tried outside Hornet, in a fresh clone with a fresh install. It needs the package registries.
"""

import argparse
import shutil
import time
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.environments import prepare, shell, users_environment
from benchmarks.trials import NPM_INSTALL, Trial, pip_install

from support.project import Project
from support.scripted import ScriptedServer
from support.verdicts import replace


@dataclass(frozen=True)
class Case:
    trial: Trial
    keys: dict
    wrong: str
    mends: list
    fresh_install: str
    flags: list = field(default_factory=lambda: ["--setup-network"])


def soft_str(module):
    old = "from markupsafe import soft_unicode"
    return replace(f"src/jinja2/{module}.py", old, "from markupsafe import soft_str as soft_unicode")


JINJA_SUITE = (
    "python -m pytest -q tests/test_filters.py tests/test_runtime.py tests/test_core_tags.py -W ignore"
)
CISO_INSTALL = pip_install("-e . pytest pytz")
CISO_LINE = "#include <datetime.h>"
CASES = {
    "jinja2": Case(
        Trial("PyPI", "Jinja2==2.11.3", pip_install("-e . 'pytest<8' markupsafe==2.0.1"), JINJA_SUITE),
        {"goal": "Upgrade MarkupSafe to 2.1.", "upgrade": {"package": "MarkupSafe", "to": "2.1"}},
        soft_str("filters"),
        [soft_str("filters") + soft_str("runtime")],
        pip_install("-e . 'pytest<8'") + " && ! .venv/bin/pip freeze | grep -i markupsafe==2.0",
    ),
    "hyperid": Case(
        Trial("npm", "hyperid@2.0.2", NPM_INSTALL, "npx standard && npx tape test/test.js"),
        {"goal": "Upgrade uuid to 9.", "upgrade": {"package": "uuid", "to": "9.0.0"}},
        replace("hyperid.js", "const uuid = require('uuid/v4')", "const uuid = require('uuid')"),
        [replace("hyperid.js", "const uuid = require('uuid/v4')", "const uuid = require('uuid').v4")],
        "npm ci --ignore-scripts --no-audit && npm ls uuid@9",
    ),
    "ciso8601": Case(
        Trial("C", "ciso8601==2.3.2", CISO_INSTALL, "python -m pytest -q tests/test_timezone.py"),
        {
            "goal": "Define MARK in timezone.c.",
            "files": ["timezone.c"],
            "checks": [{"file": "timezone.c", "contains": "#define MARK"}],
            "setup": ["python -m venv .venv", "python -m pip install -e . pytest pytz"],
        },
        replace("timezone.c", CISO_LINE, f"{CISO_LINE}\n#define MARK\n#define PyDelta_FromDSU(a, b, c) NULL"),
        [replace("timezone.c", CISO_LINE, f"{CISO_LINE}\n#define MARK")],
        CISO_INSTALL,
    ),
}


def build(case, top, replies):
    shutil.rmtree(top / ".hornet", ignore_errors=True)
    with ScriptedServer() as server:
        project = Project(top, server)
        own = {name: value for name, value in project.env.items() if name.startswith("HORNET_")}
        project.env = users_environment(top) | own
        project.manifest(suite=case.trial.suite, limits={"max_turns": len(replies)}, **case.keys)
        started = time.monotonic()
        result = project.build(*replies, flags=case.flags)
    (top.parent / f"{result.status}.log").write_text(result.err + result.out)
    concerns = [concern["kind"] for concern in result.json["concerns"]]
    print(
        f"  {result.status} in {time.monotonic() - started:.0f} s: {result.json['changed']}, concerns {concerns}"
    )
    return result


def try_case(case, work, top):
    prepare(case.trial, top, work)
    assert build(case, top, [case.wrong]).status == "budget_exhausted"
    assert build(case, top, case.mends).status == "completed"
    fresh = top.with_name("fresh")
    shell(f"git clone -q . {fresh} && git -C {fresh} apply {top}/.hornet/runs/goal/changes.patch", top)
    shell(case.fresh_install, fresh, users_environment(fresh))
    print(
        "  outside:",
        shell(case.trial.suite, fresh, users_environment(fresh)).stdout.strip()[-60:].split("\n"),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", type=Path, metavar="WORK")
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    options = parser.parse_args()
    work = options.work.absolute()
    work.mkdir(parents=True, exist_ok=True)
    for name in options.cases or CASES:
        print(name, flush=True)
        try_case(CASES[name], work, work / name / "project")


if __name__ == "__main__":
    main()
