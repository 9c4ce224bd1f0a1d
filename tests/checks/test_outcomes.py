"""Reading the runners' results, and naming their tests. recorded/ has what the projects in test_runners.py gave."""

import shutil
from pathlib import Path

import pytest

from hornet_pipeline.checks.commands import CommandRunner, report_lines
from hornet_pipeline.checks.findings import Baseline, SuiteRun
from hornet_pipeline.checks.testing import suite
from hornet_pipeline.checks.testing.names import covers
from hornet_pipeline.checks.testing.outcomes import read_results
from hornet_pipeline.source.store import FILE, Content, Store
from hornet_pipeline.source.tree import Tree
from hornet_pipeline.workers.commands import CommandResult
from support.passed_changes import PassedChanges

GO_TESTS = "func TestNever(t *testing.T) {}\nfunc TestDouble(t *testing.T) {}\n"
SUMS, APP = "core/src/test/java/calc/SumsTest.java", "app/src/test/java/calc/AppTest.java"
FILES = {"go.mod": "module example.invalid/calc\n", "sums/sums_test.go": GO_TESTS}
FILES |= dict.fromkeys(["src/lib.rs", "src/sums.rs", "tests/outside.rs", SUMS, APP], "")


def read(tmp_path, report):
    (store := Store(tmp_path / "store")).create()
    tree = store.put((path, Content(FILE, text.encode())) for path, text in FILES.items())
    result = CommandResult(1, None, "", report, (), 1.0)
    return read_results(report_lines(result), result, Tree(store, tree, tree))


@pytest.mark.parametrize(
    ("runner", "passed", "failed", "detail"),
    [
        ("jest", "b.test.js::holds", "a.test.js::double::of three", "Received: 5"),
        ("vitest", "b.test.ts::holds", "a.test.ts::double::of three", "expected 5 to be 6"),
        ("cargo", "tests/outside.rs::holds", "src/sums.rs::sums::tests::three", "left: 5"),
        ("go", "sums/sums_test.go::TestDouble/two", "sums/sums_test.go::TestDouble/three", "got 5"),
        ("maven", f"{APP}::AppTest::holds", f"{SUMS}::SumsTest::three", "but was:<5>"),
    ],
)
def test_recorded_results(tmp_path, runner, passed, failed, detail):
    found = read(tmp_path, (Path(__file__).parent / "recorded" / f"{runner}.jsonl").read_text())
    assert (found.runner, found.tests[passed], found.tests[failed]) == (runner, "passed", "failed")
    assert list(found.tests.values()).count("failed") == 2 and detail in found.details[failed]


@pytest.mark.parametrize("runner", ["node", "jest", "cargo", "go", "junit"])
def test_lines_of_another_shape_are_passed_over(tmp_path, runner):
    line = (
        f'{{"from": "{runner}", "file": "a.xml", "xml": "<testsuite", "type": 1, "text": [], "runner": []}}'
    )
    assert read(tmp_path, line).runner is None


@pytest.mark.parametrize(
    ("name", "test", "is_covered"),
    [
        ("node::adds", "a.test.js::sums::adds", True),
        ("node::adds", "node::adds", True),
        ("node::adds", "a.test.js::adds more", False),
        ("node::adds", "test_a.py::adds", False),
        ("vitest::sums > adds", "a.test.ts::sums::adds[2]", True),
        ("a.test.js::adds", "a.test.js::sums::adds", True),
        ("b.test.js::adds", "a.test.js::sums::adds", False),
        ("cargo::tests::two", "src/lib.rs::tests::two", True),
        ("src/sums.rs::tests::two", "src/sums.rs::sums::tests::two", True),
        ("go::TestDouble", "sums/a_test.go::TestDouble/two", True),
        ("go::TestDouble", "sums/a_test.go::TestDoubles", False),
        ("maven::calc.SumsTest#three", f"{SUMS}::SumsTest::three[1]", True),
        ("test_a.py::test_b", "test_a.py::Class::test_b", False),
    ],
)
def test_what_a_name_covers(name, test, is_covered):
    assert covers(name, test) == is_covered


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")
def test_a_baseline_of_format_1_is_compared_under_its_own_names(tmp_path, bare_environment):
    changes = PassedChanges(tmp_path, bare_environment)
    test = 'require("node:test")("is one", () => require("node:assert").equal(require("./n.js"), 1));'
    change = changes.make(
        {"a.test.js": test, "n.js": "module.exports = 1"}, {"n.js": "module.exports = 2"}, []
    )
    stored = SuiteRun("node --test", True, 0, "", 9.0, "node", {"node::is one": "passed"})
    tests, commands = suite.Tests(change.before, Baseline(stored)), CommandRunner(changes.worker, "old", 60)
    harmless = change.before.with_files({"notes.txt": b"new"})
    assert tests.broken(commands, harmless, tests.run(commands, harmless), ()) == []
    assert tests.broken(commands, change.after, tests.run(commands, change.after), ()) == ["node::is one"]
    changes.worker.close()
