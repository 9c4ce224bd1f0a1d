"""The bug benchmark's own logic, on two releases of a made-up package and a scripted model."""

import io
import random
import tarfile

import pytest
from benchmarks.bugs import faults, functions, locate, mining, packages, sandbox
from benchmarks.race import cache, summary, tools
from benchmarks.race.proxy import Proxy

from support.project import Project, edit

pytestmark = pytest.mark.slow

OLD = """
def clamp(n):
    return n

def renamed_helper(n):
    return _old_name(n)

def _old_name(n):
    return n

def wider(n):
    return n

def reshaped():
    return TABLE[0]

TABLE = [1]
"""
NEW = """
def clamp(n):
    return max(0, min(n, 9))

def renamed_helper(n):
    return _new_name(n)

def _new_name(n):
    return n

def wider(n, by=0):
    return n + by

def reshaped():
    return TABLE["one"]

TABLE = {"one": 1}
"""
OLD_TESTS = """
from made import *

def test_old():
    assert (clamp(5), reshaped()) == (5, 1)
"""
NEW_TESTS = """
def test_low():
    assert clamp(-1) == 0

def test_high():
    assert clamp(77) == 9

def test_others():
    assert (renamed_helper(1), wider(1, 1), reshaped()) == (1, 2, 1)

def test_never_passes():
    assert False
"""
MADE = packages.Package("made", ("made.py",), ".", "1 2")


@pytest.fixture(scope="module")
def bugs(tmp_path_factory, bare_environment):
    releases = {
        "1": {"made.py": OLD, "test_made.py": OLD_TESTS},
        "2": {"made.py": NEW, "test_made.py": OLD_TESTS + NEW_TESTS, "CHANGES.md": "Clamp at 9."},
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cache, "FOLDER", tmp_path_factory.mktemp("cache"))
        patch.setattr(cache, "environment", lambda name: bare_environment)
        patch.setitem(packages.PACKAGES, "made", MADE)
        packages.folder_of(MADE).mkdir(parents=True)
        for version, files in releases.items():
            with tarfile.open(packages.folder_of(MADE) / f"made-{version}.tgz", "w:gz") as tar:
                for path, text in files.items():
                    member = tarfile.TarInfo(f"made-{version}/{path}")
                    member.size = len(text)
                    tar.addfile(member, io.BytesIO(text.encode()))
        yield mining.bugs_in(MADE, "real")


def test_only_a_true_bug_is_kept_and_nothing_gives_it_away(bugs, monkeypatch):
    (bug,) = bugs
    assert (bug.path, bug.function, len(bug.visible), len(bug.held_back)) == ("made.py", "clamp", 1, 1)
    given = b"".join(bug.files.values()).decode() + str(bug.manifest) + str(bug.aider_arguments)
    for secret in ("min(n, 9)", "Clamp at 9", "test_never_passes", bug.held_back[0].partition("::")[2]):
        assert secret not in given
    assert bug.manifest == {"goal": bug.goal, "checks": [{"test": bug.visible[0]}]}
    monkeypatch.delattr(sandbox, "opened")
    assert mining.bugs_in(MADE, "real") == bugs


def test_a_fix_of_the_visible_test_alone_is_wrong_but_clean(bugs, server, tmp_path):
    half = "max(0, n)" if "low" in bugs[0].visible[0] else "min(n, 9)"
    server.say(edit("made.py", "def clamp(n:"), edit("made.py", f"def clamp(n):\n    return {half}"))
    proxy = Proxy(server.url, None, tmp_path / "s", llama=False)
    Project(tmp_path / "run/project").write({".hornet.yaml": "suite: none"})
    hornet = tools.Hornet(flags=("--strategy", "direct"))
    found = tools.run("other", bugs[0], proxy, "m", tmp_path / "run", 300, hornet)
    assert (found["exit"], found["visible"], found["hidden"]) == (0, True, False)
    table = summary.table([found])
    assert "| Replies refused | 1 of 2 |" in table and "no concern | 1 of 1 |" in table


def test_only_the_source_is_judged(bugs, tmp_path):
    (tmp_path / "made.py").write_text(bugs[0].faulty_file + "# changed\n")
    (tmp_path / "test_made.py").write_text("def test_low(): pass\ndef test_high(): pass\n")
    assert bugs[0].judge(tmp_path) == (False, False)
    (tmp_path / "made.py").write_text(NEW)
    assert bugs[0].judge(tmp_path) == (True, True)


def test_the_faulty_functions_position_is_counted(bugs):
    with sandbox.opened() as box:
        assert locate.locate(box, bugs[0]) == 1
    assert "| real | 4 | 1 (25%) | 1 (25%) | 2 (50%) | 2 (50%) |" in locate.table({"real": [1, 4, 11, None]})


def test_a_planted_fault_changes_one_line_and_follows_its_seed():
    code = (
        b"def f(a, b):\n    a += 1\n    if not a and b < 2:\n        return g(a, b)\n    return f'{a + 1}'\n"
    )
    function = functions.functions_in(code)["f"]
    made = [faults.planted(code, function, random.Random(seed)) for seed in range(60)]
    assert len(set(made)) > 10 and made[7] == faults.planted(code, function, random.Random(7))
    for faulty in made:
        assert len(set(code.splitlines()) - set(faulty.splitlines())) == 1
        assert functions.behaviour(functions.functions_in(faulty)["f"]) != functions.behaviour(function)


def test_removing_tests_leaves_valid_classes():
    code = "class A:\n    @mark\n    def test_a(self): 1\nclass B(A):\n    def test_b(self): 2\n    x = 1\n"
    files = {"t.py": code.encode(), "u.py": b""}
    left = functions.without_tests(files, ["t.py::A::test_a[1::2]", "t.py::B::test_b", "u.py"])
    assert left == {"t.py": b"class A:\n    pass\nclass B(A):\n    x = 1\n"}


def test_no_package_is_in_both_parts():
    tuning, report = (set(packages.packages_of(part)) for part in ("tuning", "report"))
    assert not tuning & report and tuning | report == set(packages.PACKAGES.values())
