"""What a later attempt costs beside a clean build, with Cargo and Go, and what a second goal adds on disk.

PYTHONPATH=tests python -m benchmarks.build_caches

Times are those of whole verdicts, from the run's event log, so they include the copying of caches.
"""

import json
import random
import shutil
import tempfile
from datetime import datetime
from itertools import pairwise
from pathlib import Path

from support.project import RIGHT, Project, edit
from support.scripted import ScriptedServer
from support.toolchains import crate, doctor, one_cell

FUNCTIONS = 1500
"""In the library that the Cargo project depends on, which stands for a few crates from a registry."""


def cargo(project):
    library = ""
    for number in range(FUNCTIONS):
        body = f"v.iter().map(|x| (x + {number}).to_string()).collect()"
        library += f"pub fn f{number}(v: &[i64]) -> Vec<String> {{ {body} }}\n"
    code = "pub fn double(n: i64) -> i64 {\n    n * 1\n}\n"
    test = "#[test]\nfn three() { assert_eq!(shop::double(3), 6); library::f0(&[]); }\n"
    project.write({"library/Cargo.toml": crate("library"), "library/src/lib.rs": library})
    project.write({"Cargo.toml": crate("shop", 'library = { path = "library" }'), "tests/it.rs": test})
    return "src/lib.rs", code, "cargo test --offline"


def go(project):
    code = "package shop\n\nfunc Double(n int) int {\n\treturn n * 1\n}\n"
    test = 'package shop\nimport "testing"\nfunc TestIt(t *testing.T) { if Double(3) != 6 { t.Fail() } }\n'
    project.write({"go.mod": "module shop\n\ngo 1.19\n", "shop_test.go": test})
    return "shop.go", code, "go test ./..."


def seconds_of_checks(project):
    """For each verdict, the time from the event before its `run` check to that check's result."""
    [log] = project.folder.glob(".hornet/events/*")
    events = [json.loads(line) for line in log.read_text().splitlines()]
    seconds = []
    for before, event in pairwise(events):
        if event.get("label", "").startswith("run: "):
            start, end = (datetime.fromisoformat(each["at"]) for each in (before, event))
            seconds.append((end - start).total_seconds())
    return seconds


def attempts(project, make):
    file, code, command = make(project)
    project.write({file: code})
    doctor(project, "--save-mounts")
    one_cell(project, [file], {"run": command}, suite="none")
    project.completed(*(edit(file, code.replace("* 1", f"* {factor}")) for factor in (3, 4, 2)))
    first, second, _, clean = seconds_of_checks(project)
    print(
        f"{make.__name__}: attempts {first:.1f} s and {second:.1f} s, clean {clean:.1f} s: {second / clean:.2f}"
    )


def megabytes(folder):
    return sum(path.lstat().st_blocks * 512 for path in folder.rglob("*")) / 1e6


def disk(project):
    made = random.Random(0)
    project.write({f"data/{number}.bin": made.randbytes(100_000) for number in range(200)})
    sizes = []
    for name in ("one.yaml", "two.yaml"):
        project.calculator(name).completed(RIGHT, file=name)
        sizes.append(megabytes(project.folder / ".hornet"))
    print(
        f"disk: a project of 20 MB takes {sizes[0]:.1f} MB, and a second goal {sizes[1] - sizes[0]:.1f} MB more"
    )


def main():
    with tempfile.TemporaryDirectory() as name:
        for make in (cargo, go):
            if shutil.which(make.__name__):
                with ScriptedServer() as server:
                    attempts(Project(Path(name, make.__name__, "project"), server), make)
        with ScriptedServer() as server:
            disk(Project(Path(name, "disk", "project"), server))


if __name__ == "__main__":
    main()
