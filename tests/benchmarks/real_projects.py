"""Hornet on published projects of every common toolchain.

python tests/benchmarks/real_projects.py [PROJECT...] [--keep DIR]

For each project: the tests that pass outside must pass in the worker, a fix of a planted fault that breaks another
test must be caught, and the right fix must be clean. It needs the package registries, and Debian's for Cargo, Go and
Maven. A project whose toolchain is not installed is skipped. Nothing of theirs is kept in this repository.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.project import Project
from support.scripted import ScriptedServer
from support.toolchains import DEBIAN_MAVEN, HAS_MAVEN, mounts
from support.verdicts import replace, stored, verdicts


def shell(command, folder, check=True):
    done = subprocess.run(
        command, shell=True, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    if check and done.returncode:
        raise RuntimeError(f"`{command}` exited with {done.returncode}:\n{done.stdout[-1500:]}")
    return done.stdout


def unpack(pattern, work):
    """The archive's one folder becomes the project."""
    with tarfile.open(next(work.glob(pattern))) as archive:
        archive.extractall(work / "unpacked", filter="data")
    return next((work / "unpacked").iterdir()).rename(work / "project")


def from_npm(release, work):
    shell(f"npm pack --silent {release}", work)
    return unpack("*.tgz", work)


def from_pypi(name, version, work):
    shell(f"{sys.executable} -m pip download --no-deps --no-binary {name} {name}=={version}", work)
    return unpack("*.tar.gz", work)


def from_debian(package, folder, work):
    shell(f"apt-get download {package} && dpkg-deb -x *.deb unpacked", work)
    return next((work / "unpacked").glob(folder)).rename(work / "project")


def from_debian_source(package, work):
    """With lists of its own, so that the machine's are left alone."""
    site = shell("apt-get indextargets --format '$(REPO_URI) $(RELEASE)' 'Component: main'", work).split(
        "\n"
    )[0]
    key = "[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]"
    (work / "sources.list").write_text(f"deb-src {key} {site} main\n")
    (work / "lists/partial").mkdir(parents=True)
    places = {
        "Etc::SourceList": "sources.list",
        "Etc::SourceParts": "none",
        "State::Lists": "lists",
        "Cache": ".",
    }
    apt = "apt-get " + " ".join(f"-o Dir::{name}={work / path}" for name, path in places.items())
    shell(f"{apt} update && {apt} source --download-only --tar-only {package}", work)
    return unpack("*.orig.tar.*", work)


def zod(work):
    """The release leaves out its repository's Vitest and its settings, so both are added."""
    folder = from_npm("zod@3.25.76", work)
    shell("npm install --no-save --no-audit vitest@3", folder)
    (folder / "vitest.config.ts").write_text(
        """export default {
  resolve: { alias: { "zod/v3": new URL("src/v3/index.ts", import.meta.url).pathname } },
  test: { include: ["src/v3/tests/{array,bigint,number,object}.test.ts"] },
};
"""
    )
    return folder


def gensync(work):
    folder = from_npm("gensync@1.0.0-beta.2", work)
    shell("npm install --ignore-scripts --no-audit", folder)
    return folder


def iniconfig(work):
    folder = from_pypi("iniconfig", "2.3.0", work)
    shell("uv sync --frozen", folder)
    return folder


def django_filter(work):
    folder = from_pypi("django-filter", "24.3", work)
    needs = "'django<5.2' 'djangorestframework<3.16' django-crispy-forms markdown pytz"
    shell(f"{sys.executable} -m venv .venv && .venv/bin/pip install {needs}", folder)
    return folder


def json_simple(work):
    """Its own pom.xml wants plugins that Debian lacks, so it is built by one that names Debian's JUnit alone."""
    folder = from_debian_source("json-simple", work)
    (folder / "debian.xml").write_text(
        """<project><modelVersion>4.0.0</modelVersion>
<groupId>local</groupId><artifactId>json-simple</artifactId><version>1</version>
<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target>
<project.build.sourceEncoding>UTF-8</project.build.sourceEncoding></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency>
</dependencies></project>
"""
    )
    return folder


@dataclass(frozen=True)
class Trial:
    program: str
    fetch: Callable[[Path], Path]
    outside: str
    """Runs the tests as a user would."""
    passed: str
    """A pattern for the numbers of passing tests that it prints, or else for each such test."""
    file: str
    fault: tuple[str, str]
    """Some of the file's text, and what is planted in its place."""
    harm: tuple[str, str]
    """An edit that breaks only tests which the check does not name."""
    check: str
    keys: dict = field(default_factory=dict)


JEST = "npm test -- --env=node"  # its old Jest cannot start today's jsdom
MAVEN = f"mvn --offline --batch-mode -Dmaven.repo.local={DEBIAN_MAVEN} -f debian.xml test"
MAP_GETTER = "public <T extends Map<?, ?>> T getMap(final int index){"
TRIALS = {
    "vitest": Trial(
        "npm",
        zod,
        "npx vitest run",
        r"Tests +(\d+) passed",
        "src/v3/types.ts",
        ("if (!Number.isFinite(input.data)) {", "if (input.data === Number.POSITIVE_INFINITY) {"),
        ("if (input.data % check.value !== BigInt(0)) {", "if (input.data % check.value === BigInt(0)) {"),
        "src/v3/tests/number.test.ts::failing validations",
        {"suite": "npx vitest run"},
    ),
    "jest": Trial(
        "npm",
        gensync,
        JEST,
        r"Tests: +(\d+) passed",
        "index.js",
        ('assertTypeof("function", "sync", sync);', 'assertTypeof("function", "sync", sync, true);'),
        ("value: arity,", "value: arity + 1,"),
        "jest::disallow missing sync handler",
        {"suite": JEST},
    ),
    "uv": Trial(
        "uv",
        iniconfig,
        "uv run --frozen pytest",
        r"(\d+) passed",
        "src/iniconfig/_parse.py",
        ("c = line.lstrip()[:1]", "c = line[:1]"),
        ("last = last._replace(value=data)", 'last = last._replace(value="")'),
        "testing/test_iniconfig.py::test_iscommentline_true",
        {"suite": "uv run pytest", "include": ["src/iniconfig/_version.py"]},
    ),
    "django": Trial(
        "python3",
        django_filter,
        ".venv/bin/python runtests.py -v 2",
        r"(?m)^ok$|\.\.\. ok$",
        "django_filters/utils.py",
        ('[_("exclude"), name] if exclude else [name]', "[name] if exclude else [name]"),
        ('return "[invalid name]"\n\n    parts', 'return "[no name]"\n\n    parts'),
        "tests/test_utils.py::LabelForFilterTests::test_exclusion_label",
        {"suite": "python runtests.py"},
    ),
    "cargo": Trial(
        "cargo",
        lambda work: from_debian("librust-strsim-dev", "usr/share/cargo/registry/strsim-*", work),
        "cargo test --offline --target-dir ../target",
        r"test result: ok\. (\d+) passed",
        "src/lib.rs",
        ("_ => return Err(StrSimError::DifferentLengthArgs),", "_ => return Ok(count),"),
        (
            "pub fn osa_distance(a: &str, b: &str) -> usize {",
            'pub fn osa_distance(a: &str, _: &str) -> usize { let b = "";',
        ),
        "cargo::tests::hamming_unequal_length",
    ),
    "go": Trial(
        "go",
        lambda work: from_debian("golang-github-google-uuid-dev", "usr/share/gocode/src/*/google/uuid", work),
        "go test -v ./...",
        r"(?m)^--- PASS",
        "uuid.go",
        ('copy(buf[:], "urn:uuid:")', 'copy(buf[:], "urn:uid::")'),
        ("return Microsoft", "return Invalid"),
        "go::TestCoding",
    ),
    "maven": Trial(
        "mvn",
        json_simple,
        MAVEN,
        r"(?m)Tests run: (\d+), Failures: 0, Errors: 0, Skipped: 0$",
        "src/main/java/org/json/simple/JsonArray.java",
        ("Boolean.valueOf((String)returnable);", "Boolean.TRUE;"),
        (MAP_GETTER, MAP_GETTER + " if(index >= 0) return null;"),
        "maven::JsonArrayTest#testOtherJsonGets",
        {"suite": MAVEN, "include": ["debian.xml"]},
    ),
}


def can_run(name):
    trial = TRIALS[name]
    if trial.program in ("cargo", "go", "mvn") and not shutil.which("apt-get"):
        return False
    return HAS_MAVEN if trial.program == "mvn" else bool(shutil.which(trial.program))


def problems_with(name, folder):
    """`folder` is the project as it was fetched."""
    trial = TRIALS[name]
    printed = re.sub(r"\x1b\[[\d;]*m", "", shell(trial.outside, folder))
    outside = sum(int(found) if found.isdigit() else 1 for found in re.findall(trial.passed, printed))
    (original, planted), (intact, harmed) = trial.fault, trial.harm
    with ScriptedServer() as server:
        project = Project(folder, server)
        project.env.pop("VIRTUAL_ENV")
        source = (folder / trial.file).read_bytes()
        assert source.count(original.encode()) == 1 and source.count(intact.encode()) == 1
        (folder / trial.file).write_bytes(source.replace(original.encode(), planted.encode()))
        keys = {"source": ".", "files": [trial.file], "cells": [{"task": "Mend it."}], **trial.keys}
        project.manifest(goal="Make the failing test pass.", checks=[{"test": trial.check}], **keys)
        harmful = replace(trial.file, planted, original) + replace(trial.file, intact, harmed)
        server.say(harmful, replace(trial.file, harmed, intact))
        flags = mounts(trial.program) if trial.program in ("cargo", "go", "mvn", "uv") else []
        with project.start("build", "goal.yaml", "--max-turns", 2, *flags, stderr=subprocess.STDOUT) as build:
            output = build.communicate()[0].decode(errors="replace")
    found = verdicts(project)
    if build.returncode or len(found) != 2:
        return [f"the build exited with {build.returncode} after {len(found)} attempts:\n{output[-1500:]}"]
    accepted = project.record("accepted.json")
    suite = project.record(accepted["verification"])["suite"]
    inside = list(suite["tests"].values()).count("passed")
    print(f"  `{suite['command']}`: {outside} tests pass outside, and {inside} in the worker")
    print(f"  the harmful fix: {found[0].splitlines()[0][:150]}")
    first = project.record(min(project.run_folder().glob("cells/*/jobs/*/verification/*.json")))
    gates = [finding["id"] for finding in first["findings"] if not finding["passed"]]
    wrong = {
        "other tests pass in the worker than outside": inside != outside or not inside,
        "the harmful fix was not caught by another test": gates != ["suite"] or " failed" not in found[0],
        f"the right fix is not clean: {accepted['concerns']}": accepted["concerns"],
        "the result is not the published source": stored(project, "tree")[trial.file] != source,
    }
    return [problem for problem, is_so in wrong.items() if is_so]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("projects", nargs="*", metavar="PROJECT", help=", ".join(TRIALS))
    parser.add_argument("--keep", type=Path, metavar="DIR", help="work here, and keep the runs")
    options, failed = parser.parse_args(), []
    if unknown := set(options.projects) - TRIALS.keys():
        parser.error(f"there is no project {min(unknown)}")
    os.environ.pop("VIRTUAL_ENV", None)
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.projects or TRIALS:
            print(
                name if can_run(name) else f"{name}: skipped, as its toolchain is not installed", flush=True
            )
            if not can_run(name):
                continue
            work, started = (options.keep or Path(scratch)).absolute() / name, time.monotonic()
            shutil.rmtree(work, ignore_errors=True)
            work.mkdir(parents=True)
            try:
                problems = problems_with(name, TRIALS[name].fetch(work))
            except RuntimeError as error:
                problems = [str(error)]
            print(f"  {'; '.join(problems) or 'right'} ({time.monotonic() - started:.0f} s)", flush=True)
            failed += [name] if problems else []
    sys.exit(f"Wrong on: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
