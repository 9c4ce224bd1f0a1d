"""Ranking places, with real test runners in the real sandbox."""

import textwrap
from contextlib import closing
from functools import partial
from types import SimpleNamespace

import msgspec
import pytest

from hornet_pipeline.checks.commands import CommandRunner
from hornet_pipeline.checks.testing import suite
from hornet_pipeline.evidence.operations import Operations
from hornet_pipeline.evidence.records import Records
from hornet_pipeline.locating import coverage, ranking
from hornet_pipeline.locating.ranking import MOST_PLACES, Place, rank, read_clues, used_in
from hornet_pipeline.locating.trace import Trace
from hornet_pipeline.workers import local, toolchain
from hornet_pipeline.workers.client import Worker
from support.toolchains import needs

PYTEST, UNITTEST = "python -m pytest -q", "python -m unittest"
SHOP = """
    def total(items):
        return sum(_each(item) for item in items)

    def _each(item):
        if item > 100:
            return Rules().lower(item)
        return item

    class Rules:
        def lower(self, item):
            cut = 10
            if item > 1000:
                cut = -100
            return item - cut

    def unused():
        return 0
"""
SHOP_TESTS = """
    import unittest
    from shop import total

    def helper(items):
        return total(items)

    class T(unittest.TestCase):
        def test_a(self):
            assert helper([1, 2]) == 3

        def test_b(self):
            assert helper([200]) == 190

        @unittest.skip("not today")
        def test_c(self):
            pass

        def test_d(self):
            assert helper([2000]) == 1900
"""


@pytest.fixture
def tree_of(tree_of):
    return lambda files: tree_of({path: textwrap.dedent(text).lstrip("\n") for path, text in files.items()})


@pytest.fixture
def locate(tmp_path, tree_of, bare_environment):
    tools = toolchain.local(tmp_path, str(bare_environment / "bin/python"), (), (), ())
    worker = Worker(local.sandbox(tmp_path / "worker"), "goal", tools, Operations(Records(tmp_path / "run")))

    def run(files, command, failing=None):
        tree, commands = tree_of(files), CommandRunner(worker, "test", 60)
        if failing:
            baseline = suite.Baseline(suite.SuiteRun(command, False, 1, "", 0, command.split()[2]))
            baseline.suite.tests.update(dict.fromkeys(failing, "failed"))
        else:
            baseline = suite.Baseline(suite.run_suite(commands, tree, command))
        tests, failing = suite.Tests(tree, baseline), baseline.suite.having("failed")
        measure = partial(coverage.measure, commands, tree, tests, failing)
        traces = measure()
        ranked = rank(tree, traces, read_clues(tree, failing, baseline.suite.output), {})
        names = [place.name for place in ranked]
        return SimpleNamespace(places=ranked, names=names, tests=tests, traces=traces, measure=measure)

    with closing(worker):
        yield run


def without_coverage(tree, failing=(), text="", recent=None):
    return rank(tree, [], read_clues(tree, failing, text), recent or {})


@pytest.mark.slow
@pytest.mark.parametrize("command", [PYTEST, UNITTEST])
def test_the_line_that_only_failing_tests_run_comes_first_and_a_large_suite_is_cut_short(
    locate, command, monkeypatch
):
    found = locate({"shop.py": SHOP, "test_shop.py": SHOP_TESTS}, command)
    best = found.places[0]
    assert (best.path, best.name, best.first, best.last) == ("shop.py", "Rules.lower", 10, 14)
    assert best.lines[0] == 13 and sorted(best.lines) == [11, 12, 13, 14]
    assert set(found.names) == {"Rules.lower", "_each", "total"}
    assert msgspec.json.decode(msgspec.json.encode(found.places), type=tuple[Place, ...]) == found.places

    monkeypatch.setattr(coverage, "MOST_PASSING", 1)
    assert [(trace.covered_by, trace.passed) for trace in found.measure()] == [
        ("test_shop.py::T::test_d", False),
        ("test_shop.py::T::test_a", True),
    ]
    assert not found.tests.flaky


@pytest.mark.slow
def test_code_that_only_describes_the_failure_is_no_suspect(locate):
    code = """
        class Box:
            def __repr__(self):
                return self.label()

            def label(self):
                return "a box"

            def size(self):
                return 0
    """
    tests = "from box import Box\n\ndef test_it():\n    assert Box().size() == 1\n"
    found = locate({"box.py": code, "test_box.py": tests}, PYTEST).places
    assert [place.name for place in found if place.lines] == ["Box.size"]


@pytest.mark.slow
@pytest.mark.parametrize("command", [PYTEST, UNITTEST])
def test_a_test_that_loops_is_ended_and_the_others_still_run(locate, command, monkeypatch):
    monkeypatch.setattr(coverage, "TEST_SECONDS", 0.2)
    looping = SHOP.replace("cut = -100", "while cut: cut += 1")
    found = locate({"shop.py": looping, "test_shop.py": SHOP_TESTS}, command, ["test_shop.py::T::test_d"])
    assert (found.names[0], found.places[0].lines[0]) == ("Rules.lower", 13)
    assert [trace.passed for trace in found.traces] == [False, True, True]


@pytest.mark.slow
def test_the_passing_cases_of_a_named_test_count_as_passing(locate):
    tests = """
        import pytest
        from shop import total

        @pytest.mark.parametrize("price", [*range(90), 2000, 200])
        def test_cheaper(price):
            assert total([price]) <= price
    """
    found = locate({"shop.py": SHOP, "test_shop.py": tests}, PYTEST, ["test_shop.py::test_cheaper"])
    assert (found.names[0], found.places[0].lines[0]) == ("Rules.lower", 13)


@pytest.mark.slow
@pytest.mark.parametrize("command", [PYTEST, UNITTEST])
def test_code_that_ran_only_before_an_assertion_that_held_is_less_suspect(locate, command):
    code = """
        def earlier():
            return 1

        def later():
            return 1

        def tidy():
            pass
    """
    tests = """
        import unittest
        from m import earlier, later, tidy

        class T(unittest.TestCase):
            def test_it(self):
                self.assertEqual(
                    1,
                    earlier(),
                )
                got = later()
                assert got
                try:
                    assert got == 2
                finally:
                    tidy()
    """
    found = locate({"m.py": code, "test_m.py": tests}, command)
    assert sorted(found.traces[0].ran_last["m.py"]) == [5, 8]
    assert found.names[-1] == "earlier"


@pytest.mark.slow
def test_the_kinds_of_arguments_are_recorded_without_running_any_of_their_code(locate):
    code = """
        asked = []

        def ask(*arguments):
            asked.append(arguments)
            return 1

        class Meta(type):
            __eq__ = __hash__ = ask
            __name__ = property(ask)

        class Touchy(list, metaclass=Meta):
            __repr__ = __eq__ = __len__ = __bool__ = __lt__ = __getattribute__ = ask

        def take(first, *rest, flag):
            yield
            first = None
            yield
    """
    tests = """
        from m import Touchy, asked, take

        def test_passes():
            list(take(Touchy(), flag=0))
            assert not asked

        def test_fails():
            assert not list(take("", 1, flag=True))
    """
    failing, passing = locate({"m.py": code, "test_m.py": tests}, PYTEST).traces
    kinds = [{name: kind for _, name, kind in trace.given["m.py"]} for trace in (failing, passing)]
    assert kinds == [
        {"first": "empty str", "rest": "tuple", "flag": "True"},
        {"first": "Touchy", "rest": "empty tuple", "flag": "empty int"},
    ]
    assert len(failing.given["m.py"]) == 3


def test_where_no_line_is_peculiar_to_the_failing_test_its_route_or_its_arguments_decide(tree_of):
    body = "(x):\n    a = 1\n    b = 2\n    c = 3\n"
    tree = tree_of({"m.py": f"def one{body}def two{body}"})

    def first(failing, *passing):
        traces = [Trace("t", False, *failing), *(Trace("t", True, *each) for each in passing)]
        return rank(tree, traces, read_clues(tree, [], ""), {})[0].name

    def given(kind):
        return {"m.py": [(1, "x", "int"), (5, "x", kind)]}

    everything = {"m.py": [2, 3, 4, 6, 7, 8]}
    assert first([everything], [everything]) == "one"
    assert first([everything], [{"m.py": [2, 3, 4, 6, 7]}], [{"m.py": [8]}]) == "two"
    assert first([everything, given("NoneType")], [everything, given("int")]) == "two"


@pytest.mark.slow
def test_a_module_that_does_not_load_is_found_by_its_traceback(locate):
    found = locate({"shop.py": SHOP + "\n    print(1 / 0)\n", "test_shop.py": SHOP_TESTS}, PYTEST)
    assert (found.places[0].name, found.places[0].first, found.places[0].lines) == ("", 19, (19,))


@pytest.mark.slow
@needs("node")
def test_javascript_is_ranked_by_names_and_calls(locate):
    code = """
        function unrelated() { return 1; }
        function addTax(n) { return n * 2; }
        function grandTotal(n) { return addTax(n); }
        module.exports = { grandTotal };
    """
    tests = """
        const assert = require("node:assert");
        const { grandTotal } = require("./total.js");
        require("node:test")("it adds up", () => {
          assert.equal(grandTotal(10), 12);
        });
    """
    assert locate({"total.js": code, "total.test.js": tests}, "node --test").names == ["grandTotal", "addTax"]


def test_the_innermost_frame_comes_first_in_either_order_of_printing(tree_of):
    go = "package p\n\nfunc outer() {\n\tinner()\n}\n\nfunc inner() {\n\tpanic(1)\n}\n"
    tree = tree_of({"shop.py": SHOP, "pkg/p.go": go, "pkg/p_test.go": "package p\n"})
    python = 'File "shop.py", line 2, in x\nFile "./shop.py", line 13, in y\nFile "/usr/lib/z.py", line 5'
    assert without_coverage(tree, text=python)[0].name == "Rules.lower"
    found = without_coverage(tree, text="\tp.go:8 +0x1\n\tp.go:4 +0x2\n\tp_test.go:1")
    assert [(place.name, place.lines) for place in found] == [("inner", (8,)), ("outer", (4,))]


def test_a_recent_change_lifts_a_function_or_a_constant(tree_of):
    tree = tree_of({"shop.py": SHOP + "\n    RATE = 3\n", "test_shop.py": SHOP_TESTS})
    assert without_coverage(tree, text="total() is wrong")[0].name == "total"
    assert without_coverage(tree, text="total() is wrong", recent={"shop.py": [13]})[0].name == "Rules.lower"
    recent = {"shop.py": [19], "test_shop.py": [5], "gone.py": [1]}
    assert [place.name for place in without_coverage(tree, recent=recent)] == ["RATE"]


def test_there_are_few_places_and_none_without_a_clue(tree_of):
    tree = tree_of({"many.py": "".join(f"def f{n}():\n    pass\n" for n in range(50))})
    assert len(without_coverage(tree, recent={"many.py": range(100)})) == MOST_PLACES
    assert without_coverage(tree, ["nowhere.py::test"], "many.py:99999 \0 -e ( [") == ()


def test_the_line_of_a_minified_script_is_not_searched_for_each_of_its_functions(tree_of, monkeypatch):
    searched = []
    monkeypatch.setattr(ranking, "used_in", lambda code: searched.append(code) or used_in(code))
    tree = tree_of({"a.min.js": "".join(f"function step{n}(x){{return x}}" for n in range(200))})
    assert without_coverage(tree, text="step7() is wrong")[0].name == "step7"
    assert 0 < searched.count(tree.text("a.min.js")) <= ranking.CALL_DEPTH
