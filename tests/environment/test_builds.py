"""What is built from the source is built again for each candidate."""

import sys
from urllib.parse import urlsplit

from support.project import edit, unittest_file
from support.toolchains import needs, one_cell, outside
from support.verdicts import judged

BUILD = "mkdir dist && cp src/*.py dist"
TEST = unittest_file("dist.calc", "test_one", "one() == 1")
CALC = "def one():\n    return 1\n"
BROKEN = edit("src/calc.py", "def one():\n    return 0\n\ndef two():\n    return 2")
RIGHT = edit("src/calc.py", "def one():\n    return 1\n\ndef two():\n    return 2")
HAS_TWO = {"file": "src/calc.py", "contains": "def two"}


def built(project, setup=BUILD, files=("src",), check=HAS_TWO):
    project.write({"src/calc.py": CALC, "test_calc.py": TEST, "notes.txt": "old\n"})
    return one_cell(project, list(files), check, setup=setup, suite="python -m unittest")


def test_a_break_in_the_source_is_seen_in_what_setup_builds(project):
    result = judged(built(project), (BROKEN, "test_one"), (RIGHT, "passed"))
    assert result.json["concerns"] == []
    assert "Building again" not in project.hornet("verify").err
    # Merged with the user's edit, it is built again.
    project.write({"src/calc.py": f"from dist.base import two as first\n\n\n{CALC}"})
    project.write({"src/base.py": "def two():\n    return 1\n"})
    assert "Building again" in project.hornet("apply").err


def test_only_the_commands_that_read_a_change_run_again(project):
    setup = ["cp notes.txt copy.txt", BUILD, "cp dist/calc.py last.txt"]
    built(project, setup)
    assert f"Building again: {BUILD}; cp dist/calc.py last.txt\n" in project.completed(RIGHT).err
    built(project, setup, ["other.txt"], {"file": "other.txt"})
    assert "Building again" not in project.completed(edit("other.txt", "new")).err


def test_a_new_file_is_built_and_a_deleted_ones_product_is_gone(project):
    built(project, check={"run": "test -e dist/more.py"})
    project.completed(edit("src/more.py", "MORE = 1"))
    project.write({"src/unused.py": ""})
    one_cell(project, ["src"], {"run": "! test -e dist/unused.py"}, setup=BUILD, may_remove="src/unused.py")
    project.completed("DELETE src/unused.py")


def test_a_build_that_the_change_breaks_is_the_models_to_mend(project):
    built(project, f"! grep 'return 0' src/calc.py && {BUILD}")
    judged(project, (BROKEN, "failed (exit 1)"), (RIGHT, "passed"))


def test_a_file_that_only_the_changed_source_reads_counts_too(project):
    project.write({"main.in": "a.txt\n", "a.txt": "a\n", "b.dat": "old\n"})
    one_cell(project, ["main.in", "b.dat"], {"run": "grep new out"}, setup="cat $(cat main.in) > out")
    judged(project, (edit("main.in", "b.dat"), "exited with 1"), (edit("b.dat", "new"), "passed"))


def test_an_edit_of_the_users_is_built_before_the_baseline(project):
    built(project).completed(RIGHT)
    project.write({"src/calc.py": CALC.replace("1", "3"), "test_calc.py": TEST.replace("== 1", "== 3")})
    assert project.completed().json["already_failing"] == []


def test_a_tracked_file_that_setup_generates_follows_its_source(project):
    project.write({"grammar.txt": "old\n", "parser.out": "old\n"})
    one_cell(project, ["grammar.txt"], {"run": "grep new parser.out"}, setup="cp grammar.txt parser.out")
    result = project.completed(edit("grammar.txt", "new"))
    assert result.json["changed"] == ["grammar.txt"]
    assert "parser.out is generated" in result.json["concerns"][0]["text"]


def test_what_setup_installs_from_the_source_is_installed_again_and_the_base_stays(project):
    project.write({"tool.sh": "echo old\n"})
    install = "mkdir -p ~/.local/bin && cp tool.sh ~/.local/bin/tool && chmod +x ~/.local/bin/tool"
    one_cell(project, ["tool.sh"], {"run": "tool", "contains": "new"}, setup=install)
    judged(project, (edit("tool.sh", "echo bad"), "bad"), (edit("tool.sh", "echo new"), "passed"))
    assert [
        path.read_text() for path in project.folder.glob(".hornet/workspace/*/*/home/.local/bin/tool")
    ] == ["echo old\n"]


def test_a_build_that_needs_the_network_is_not_clean_and_says_what_to_run(project):
    address = ("127.0.0.1", urlsplit(project.server.url).port)
    fetch = f'python -c "import socket; socket.create_connection({address})"'
    result = built(project, f"{fetch} && {BUILD}").completed(BROKEN, flags=["--setup-network"])
    concern = result.json["concerns"][0]
    assert concern["kind"] == "stale_environment" and BUILD in concern["text"]
    built(project, f"{fetch} && {BUILD}", check={"run": "grep two dist/calc.py"})
    assert (project.build().code, len(project.server.requests)) == (3, 1)


@needs("npm")
def test_an_included_build_is_made_again_with_no_setup(project):
    test = "require('node:test')('one', () => require('assert').equal(require('./dist/m').one, 1));"
    scripts = '{"scripts": {"build": "cp src/m.js dist", "test": "node --test"}}'
    project.write({"package.json": scripts, "m.test.js": test, ".gitignore": "dist"})
    project.write(dict.fromkeys(["src/m.js", "dist/m.js"], "exports.one = 1;\n"))
    one_cell(project, ["src/m.js"], {"file": "src/m.js", "contains": "two"}, include="dist")
    replies = (edit("src/m.js", f"exports.one = {one};\nexports.two = 2;") for one in (0, 1))
    result = judged(project, *zip(replies, ("one", "passed"), strict=True))
    assert result.json["changed"] == ["src/m.js"]


@needs("gcc")
def test_a_compiled_extension_is_compiled_again_with_no_setup(project):
    setup = "from setuptools import Extension, setup\nsetup(py_modules=[], ext_modules=[Extension('c', ['c.c'])])\n"
    load = "import ctypes, glob; assert ctypes.CDLL(glob.glob('./*.so')[0]).one() == 1"
    project.write({"setup.py": setup, "c.c": "int one(void) { return 1; }\n", ".gitignore": "*.so\nbuild"})
    outside(project, f"{sys.executable} setup.py -q build_ext --inplace")
    project.env["VIRTUAL_ENV"] = sys.prefix
    one_cell(
        project, ["c.c"], {"file": "c.c", "contains": "two"}, include="*.so", suite=f'python -c "{load}"'
    )
    code = "int one(void) {{ return {}; }}\nint two(void) {{ return 2; }}"
    judged(project, (edit("c.c", code.format(0)), "AssertionError"), (edit("c.c", code.format(1)), "passed"))


def test_the_product_of_a_deleted_source_is_a_concern_with_no_setup(project):
    project.write(
        {"package.json": '{"scripts": {"build": "cp src/* dist"}}', "src/m.js": "", "dist/m.js": ""}
    )
    one_cell(project, ["src/m.js"], {"run": "! test -e src/m.js"}, may_remove="src/m.js")
    assert "still had dist/m.js" in project.completed("DELETE src/m.js").json["concerns"][0]["text"]


def test_an_extension_that_is_left_out_is_named_though_no_test_fails(project):
    project.write({"pkg/__init__.py": "", "pkg/fast.c": "", "pkg/fast.abi3.so": "", ".gitignore": "*.so"})
    assert "Add: include: [pkg/fast.abi3.so]" in built(project).completed(RIGHT).err


def test_a_compiled_part_with_no_known_build_is_a_concern(project):
    project.write({"lib.c": "int one(void) { return 1; }\n", "lib.so": b"\x7fELF", ".gitignore": "*.so"})
    one_cell(project, ["lib.c"], {"file": "lib.c", "contains": "two"}, include="lib.so")
    concern = project.completed(edit("lib.c", "int two(void) { return 2; }")).json["concerns"][0]
    assert concern["kind"] == "stale_environment" and "under `setup`" in concern["text"]


def test_pip_does_not_take_the_lent_pytest_for_installed(project):
    listing = (
        "import importlib.metadata as m, pytest; assert 'pluggy' not in [d.name for d in m.distributions()]"
    )
    built(project, [f'python -c "{listing}"', BUILD]).completed(RIGHT)
