"""Every command of a script counts, and the shell's own constructs keep their meaning."""

import importlib.util
import json
import subprocess
import sys

import pytest

from hornet_pipeline.rendering import shipped
from hornet_pipeline.workers.client import program

_spec = importlib.util.spec_from_file_location("scripts", shipped("worker") / "scripts.py")
scripts = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(scripts)


def run(script, folder, go_on):
    command = ["/bin/sh", "-c", scripts.strict(script, go_on)]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize("go_on", [False, True])
@pytest.mark.parametrize(
    "script",
    [
        "false\ntrue",
        "false; true",
        "true\nfalse\n# done",
        "false && true\ntrue",
        "! true # a comment\n\n# another\ntrue",
        "false\nexit 0",
        "false \\\n  more\ntrue",
        "sh <<'END'\nexit 3\nEND\ntrue",
        "for n in 1 2; do test $n = 2; done",
        "if true; then\n  false\n  true\nfi",
        "false\nfalse; test $? = 1",
        "true && exit 1\ntrue",
        "if true\ntrue",
    ],
)
def test_a_failure_anywhere_fails_the_script(script, go_on, tmp_path):
    assert run(script, tmp_path, go_on).returncode != 0


@pytest.mark.parametrize("go_on", [False, True])
@pytest.mark.parametrize(
    ("script", "output"),
    [
        ("mkdir a\ncd a; x=1\nbasename $PWD$x", "a1\n"),
        ("cat <<END; echo c\na;\nfalse\nEND\necho d", "a;\nfalse\nc\nd\n"),
        ("echo 'a;\nb' \\\n  c \\; # d; e\n", "a;\nb c ;\n"),
        ("false ||\n  echo a\nfalse || true\nfalse |\n  cat", "a\n"),
        ("if false\nthen echo a\nelse echo b\nfi\n! false", "b\n"),
        ("case a in\n a) echo a;;\n *) false;;\nesac\nf() {\n echo b\n}\nf", "a\nb\n"),
        ("sh -c 'exit 2'\n# why\ntest $? -eq 2\nfalse; code=$?; echo $code", "1\n"),
        ("false && exit 1\nfalse && { echo bad; exit 1; }\necho a", "a\n"),
        ("true &\nwait\necho $(echo a; echo b)", "a b\n"),
        ("set +e\nfalse\necho a", "a\n"),
    ],
)
def test_a_sound_script_runs_as_written(script, output, go_on, tmp_path):
    ran = run(script, tmp_path, go_on)
    assert (ran.returncode, ran.stdout, ran.stderr) == (0, output, "")


def test_only_a_suite_goes_on_after_a_failure(tmp_path):
    assert [run("false\necho a", tmp_path, go_on).stdout for go_on in (False, True)] == ["", "a\n"]


def test_the_worker_starts_though_a_full_disk_cut_its_bytecode(tmp_path):
    def boot():
        lines = "".join(json.dumps(line) + "\n" for line in ({"files": program()}, {"op": "unknown"}))
        command = [sys.executable, "-I", "-S", shipped("worker") / "boot.py", tmp_path]
        return subprocess.run(command, input=lines, capture_output=True, text=True, check=True).stdout

    first = boot()
    [compiled] = tmp_path.rglob("launch.*.pyc")
    compiled.write_bytes(compiled.read_bytes()[:1024])
    assert boot() == first and "unexpected request" in first
