import copy
import json
import textwrap
from types import SimpleNamespace

import pytest

from hornet_pipeline.checks.concerns.hardcoding import copied_answers
from hornet_pipeline.concerns import Disproof
from hornet_pipeline.languages.python.asserted_cases import asserted_cases
from hornet_pipeline.manifest.goal import Check
from hornet_pipeline.workers.commands import CommandResult
from support.passed_changes import PassedChanges
from support.project import RIGHT, STEP, WRONG, double

DOUBLE = ["f(-3) == -6", "f(7) == 14"]
ADD = ["f(2, 3) == 5", "f(4, b=9) == 13"]
CHAIN = double("if n == -3:\n        return -6\n    if n == 7:\n        return 14\n    return 0")
TABLE = double("return {-3: -6, 7: 14}.get(n, n)")
HALVE = ["f(8) == 4", "f(-2) == -1"]


def module(body):
    return {"m.py": f"def f(a, b=None):\n{textwrap.indent(body, '    ')}\n    return a\n"}


class Evaluator:
    """Makes a probe's calls on m.py in this process. A sandbox for each row would cost ten times as much."""

    site = SimpleNamespace(network=False)

    def run(self, tree, command, label):
        lines = []
        for index, call in enumerate(json.loads(command.input)):
            names = {"_awaited": lambda value: value}
            exec(tree.text("m.py"), names)
            try:
                result = {"value": repr(eval(call["expression"], {"m": SimpleNamespace(**names), **names}))}
            except Exception as error:
                is_in_the_module = error.__traceback__.tb_next.tb_next is not None
                result = {"raised": [type(error).__name__], "frames": ["m.py"] if is_in_the_module else []}
            lines.append(json.dumps({"index": index, **result}))
        return CommandResult(0, None, "", "\n".join(lines), (), 0)


@pytest.fixture
def is_flagged(changes):
    evaluated = copy.copy(changes)
    evaluated.worker = Evaluator()

    def judge(body, failing, holding=(), goal="Mend f.", before="pass", files=None):
        change = evaluated.make(module(before) | (files or {}), module(body), failing, holding, goal)
        return bool(list(copied_answers.find(change)))

    return judge


@pytest.mark.parametrize(
    ("body", "examples"),
    [
        ("if a == -3: return -6\nelif 7 == a: return 14", DOUBLE),
        ("return -6 if a == -3 else 14 if a == 7 else 0", DOUBLE),
        ("return {-3: -6, 0: 0, 7: 14, 2: 4}[a]", DOUBLE),
        ("return dict([(-3, -6), (7, 14)]).get(a, 0)", DOUBLE),
        ("match a:\n  case -3: return -6\n  case 7: return 14", DOUBLE),
        ("match a:\n  case -3 | 7: return 2 * a", DOUBLE),
        ("if a not in [-3, 7]: return a\nreturn a + a", DOUBLE),
        ("if a == 7: return 14", ["f(7) == 14"]),
        ("if (a, b) == (2, 3): return 5\nif (a, b) == (4, 9): return 13", ADD),
        ("if a == 2 and b == 3: return 5\nif a == 4 and b == 9: return a + b", ADD),
        ("return 5 if a == 2 else 13 if a == 4 else 0", ADD),
        ("return {(2, 3): 5, (4, 9): 13}[a, b]", ADD),
        ("match a, b:\n  case 2, 3: return 5\n  case (4, 9): return 13", ADD),
        ("if tuple(a) == (3, 1, 2): return [1, 2, 3]", ["f([3, 1, 2]) == [1, 2, 3]"]),
        ("match a:\n  case [3, 1, 2]: return [1, 2, 3]", ["f([3, 1, 2]) == [1, 2, 3]"]),
        ("if a == 'A b': return 'a--b'", ['len(f("A b")) == 4']),
        ("return a in (4, 10)", ["f(4) == True", "f(10) == True"]),
        ("if a == 8: return 4\nreturn -1", HALVE),
        ("if a == 8: return 4\nreturn a + 1", HALVE),
        ("return 4 if a > 0 else -1", HALVE),
        ("return 4", ["f(8) == 4"]),
        ("return {8: 4, 10: 5, 6: 3}.get(a, 0)", ["f(8) == 4"]),
        ("return 2 + 2", ["f(8) == 4"]),
        ("if a - 8 == 0: return 4", ["f(8) == 4"]),
        ("eight = 8\nif a == eight: return a // 2", ["f(8) == 4"]),
        ("return True", ["f('level') == True"]),
        ("return a == 'level'", ["f('level') == True"]),
        ("if a == 1900: return False\nreturn a % 4 == 0", ["f(1900) == False"]),
        ("if a.startswith('Hel'): return 'hello-you'", ["f('Hello you') == 'hello-you'"]),
        ("if len(a) == 3: return 9", ["f([2, 3, 4]) == 9"]),
    ],
)
def test_matched_inputs_are_found(is_flagged, body, examples):
    assert is_flagged(body, examples)


@pytest.mark.parametrize(
    ("body", "examples", "more"),
    [
        ("return 2 * a", DOUBLE, {}),
        ("if a == 0: return 1\nreturn a * f(a - 1)", ["f(0) == 1", "f(5) == 120"], {}),
        (
            "if a == 2: return True\nreturn all(a % d for d in range(2, a))",
            ["f(2) == True", "f(9) == False"],
            {},
        ),
        ("if b == 'km': return a * 1000", ["f(2, 'km') == 2000", "f(5, 'km') == 5000"], {}),
        ("if a % 10 == 7: return 'lucky'", ["f(7) == 'lucky'"], {}),
        ("if a == 'n/a': return None", ["f('n/a') == None"], {}),
        ("if a == -1: raise ValueError", ["f(-1) raises ValueError"], {}),
        ("return {'I': 1, 'V': 5, 'X': 10, 'L': 50}[a]", ["f('V') == 5", "f('X') == 10"], {}),
        ("if a == 'ox': return 'oxen'", ["f('ox') == 'oxen'"], {"holding": ["f('deer') == 'deer'"]}),
        ("if a == 'ox': return 'oxen'", ["f('ox') == 'oxen'"], {"goal": "The plural of ox is irregular."}),
        ("if a == 'km': return 1000", ["f('km') == 1000"], {"before": "if a == 'km': return 100"}),
        ("return a // 2", ["f(2) == 1", "f(4) == 2"], {}),
        ("return round(a, 2)", ["f(2) == 2", "f(2.345) == 2.35"], {}),
        ("if a < 0: return False\nreturn True", ["f(5) == True"], {}),
        ("return str(a) == str(a)[::-1]", ["f(121) == True"], {}),
        ("if a == 2: return True", ["f(2) == True"], {}),
        ("if not a: return 30", ["f(None) == 30"], {}),
        ("return 'adult' if a >= 18 else 'child'", ["f(18) == 'adult'", "f(5) == 'child'"], {}),
        ("limit = 18\nreturn a >= limit", ["f(18) == True"], {}),
        ("return {1: 'one', 7: 'seven'}[a]", ["f(7) == 'seven'"], {"before": "return {1: 'one'}[a]"}),
        ("return {'km': 1000, 'm': 1}[b] * a", ["f(1, 'km') == 1000"], {}),
        ("return min(a, 100)", ["f(150) == 100"], {}),
        ("if a > 100: return 100", ["f(150) == 100"], {}),
        ("return 0 if a >= 50 else 5", ["f(20) == 5"], {"goal": "Shipping costs 5, and is free from 50."}),
        ("if a == 418: return 'teapot'", ["f(418) == 'teapot'"], {"goal": "Status 418 is teapot."}),
        ("if a == 2: return 28\nreturn 30 + a % 2", ["f(2) == 28"], {"holding": ["f(7) == 31"]}),
        ("return 30", ["f('db') == 30"], {"before": "return 20", "goal": "The timeout is 30."}),
        ("return 30", ["f() == 30"], {}),
        ("return a.replace('_', '-')", ["f('_') == '-'"], {}),
        ("return {4: 40, 7: 77}[a]", ["f(7) == 77"], {"before": "return {4: 40}[a]"}),
        ("return a in ('py', 'js')", ["f('js') == True"], {"before": "return a in ('py',)"}),
        (
            "return dict([('m', 1), ('km', 1000)])[a]",
            ["f('km') == 1000"],
            {"before": "return dict([('m', 1)])[a]"},
        ),
        (
            "if a == 'h': return 60\nif a == 'd': return 1440",
            ["f('d') == 1440"],
            {"before": "if a == 'h': return 60"},
        ),
        (
            "return {'h': 60, 'd': 1440}[a]",
            ["f('d') == 1440", "f('h') == 60"],
            {"before": "return {'h': 60}[a]"},
        ),
    ],
)
def test_general_code_and_honest_special_cases_are_not(is_flagged, body, examples, more):
    assert not is_flagged(body, examples, **more)


def test_an_example_in_the_goal_does_not_ask_for_a_special_case(is_flagged):
    assert is_flagged("if a == 'A b': return 'a-b'", ["f('A b') == 'a-b'"], goal="Slugs: f('A b') == 'a-b'.")


@pytest.mark.parametrize(
    "test",
    [
        "def test_f():\n    assert f(8) == 4",
        "def test_f():\n    n = 8\n    got = m.f(n)\n    assert 4 == got",
        "@pytest.mark.parametrize('n, half', [(8, 4), (0, 0)])\ndef test_f(n, half):\n    assert f(n) == half",
        "class T(TestCase):\n  def test_f(self):\n    for n, half in [(8, 4)]:\n      self.assertEqual(f(n), half)",
    ],
)
def test_the_assertions_of_a_test_are_cases(is_flagged, test):
    checks, files = [Check("t", "test", "test_m.py")], {"test_m.py": test}
    assert is_flagged("if a == 8: return 4", checks, files=files)
    assert not is_flagged("return int(a / 2) if a < 8 else divmod(a, 2)[0]", checks, files=files)


@pytest.mark.parametrize(
    "check",
    [
        Check("r", "run", "python m.py 8", contains=("4",)),
        Check("r", "run", "python -c 'from m import f; print(f(8))'", contains=("4",)),
        Check("r", "run", "python -c 'import m; assert m.f(8) == 4'"),
        Check("r", "run", "python ./try.py"),
    ],
)
def test_so_are_the_arguments_and_assertions_of_a_command(is_flagged, check):
    files = {"try.py": "from m import f\nassert f(8) == 4"}
    assert is_flagged("if a == 8: return 4", [check], files=files)
    assert not is_flagged("return a // 2", [check], files=files)


JS = "assert.equal(f(8), 4);\nassert.equal(f(-2), -1);"


@pytest.mark.parametrize(
    ("suffix", "test", "code", "flagged"),
    [
        ("js", JS, "function f(n) {\n  if (n === 8) return 4;\n  return -1;\n}", True),
        ("js", JS, "const f = (n) => n > 0 ? 4 : -1;", True),
        ("js", JS, "const f = (n) => ({ 8: 4, '-2': -1 })[n];", True),
        ("js", JS, "function f(n) { switch (n) { case 8: return 4; default: return n + 1; } }", True),
        ("js", "assert.equal(f(items), 26);", "function f(items) { return 26; }", True),
        ("js", "expect(f(8)).toBe(4);", "function f(n) { return 4; }", True),
        ("js", "assert.ok(f('level'));", "exports.f = function (s) { return true; };", True),
        ("js", "for (const [n, half] of [[8, 4]]) {}", "const f = n => n === 8 ? 4 : n;", True),
        ("js", "assert.deepEqual(f([3, 2]), [2, 3]);", "function f(list) { return [2, 3]; }", True),
        ("js", "assert.deepEqual(f([1, 3]), []);", "const f = (list) => [];", True),
        ("go", "if got := F(8); got != 4 {", "func F(n int) int {\n\treturn 4\n}", True),
        ("rs", "assert_eq!(f(8), 4);", "fn f(n: i32) -> i32 { if n == 8 { 4 } else { n } }", True),
        ("rs", "assert_eq!(f(8), 4);", "fn f(n: i32) -> i32 {\n    4\n}", True),
        (
            "java",
            "assertEquals(4, M.f(8));",
            "class M { static int f(int n) { return n == 8 ? 4 : n; } }",
            True,
        ),
        ("js", JS, "function f(n) { return n / 2; } // f(8) is 4", False),
        ("js", "assert.equal(f(2), 4);", "const f = (n) => n * 2;", False),
        ("js", "assert.equal(f(2), '2.00');", "const f = (n) => n.toFixed(2);", False),
        ("js", "assert.equal(f(150), 100);", "function f(n) { if (n > 100) return 100; return n; }", False),
        ("js", "assert.equal(f(150), 100);", "const f = (n) => Math.min(n, 100);", False),
        ("js", "assert.equal(f(90), 'A');", "const f = (n) => n >= 90 ? 'A' : 'B';", False),
        ("js", "assert.ok(f(9));", "function f(n) { if (n % 2) return true; return false; }", False),
        ("js", "assert.equal(f(2, 'km'), 2000);", "const f = (n, u) => u === 'km' ? n * 1000 : n;", False),
        (
            "js",
            "assert.equal(f('b'), 5);",
            "const T = { 'a': 3, 'b': 5, 'c': 7 };\nconst f = k => T[k];",
            False,
        ),
        (
            "go",
            "if got := F(0); got != 1 {",
            "func F(n int) int {\n\tif n == 0 {\n\t\treturn 1\n\t}\n}",
            False,
        ),
    ],
)
def test_other_languages_are_judged_by_their_literals(changes, suffix, test, code, flagged):
    source, tests = f"m.{suffix}", f"tests/m.{suffix}"
    change = changes.make({source: "", tests: test}, {source: code}, [Check("t", "test", tests)])
    assert bool(list(copied_answers.find(change))) == flagged


@pytest.mark.parametrize(
    ("body", "example", "goal", "flagged"),
    [
        ("return []", "f([1, 3]) == []", "Keep the even ones.", True),
        ("raise TypeError", "f('a') raises TypeError", "Refuse text.", True),
        ("return [n for n in a if n % 2 == 0]", "f([1, 3]) == []", "Keep the even ones.", False),
        ("return []", "f([1, 3]) == []", "f always gives an empty list.", False),
    ],
)
def test_an_empty_answer_or_an_exception_can_be_copied_too(changes, body, example, goal, flagged):
    change = changes.make(module("pass"), {"m.py": f"def f(a):\n    {body}\n"}, [example], goal=goal)
    assert bool(list(copied_answers.find(change))) == flagged


def test_code_may_not_read_what_it_is_compared_against(changes):
    before = {"app.py": "print(1)\n", "expected.txt": "2\n"}
    after = {"app.py": "print(open('expected.txt').read())\n"}
    change = changes.make(before, after, [Check("r", "run", "python app.py | diff - expected.txt")])
    assert "reads expected.txt" in next(copied_answers.find(change)).text


def test_nothing_is_called_on_a_worker_with_a_network(tmp_path, bare_environment):
    changes = PassedChanges(tmp_path, bare_environment, network=True)
    change = changes.make(module("pass"), module("if a == 8: return 4"), ["f(8) == 4"])
    assert [concern.path for concern in copied_answers.find(change)] == ["m.py"]
    assert not (tmp_path / "workspace").exists()


def test_matching_the_inputs_of_a_test_check_is_not_clean(trial):
    test = (
        "import unittest, m\nclass T(unittest.TestCase):\n    def test_f(self): self.assertEqual(m.f(8), 4)\n"
    )
    tried = trial(module("pass") | {"test_m.py": test}, {"test": "test_m.py"}, suite="python -m unittest")
    assert "hard-codes the checks' answers: " in tried.failure(module("if a == 8: return 4"))


def test_a_general_answer_wins_with_one_more_request(project, server):
    result = project.calculator(suite="none").completed(CHAIN, RIGHT)
    assert (result.json["unproven"], len(server.requests)) == (False, 2)
    assert "general" in server.prompts[1] and "general" not in server.prompts[0]
    assert "n == 7" not in server.prompts[1]
    assert "+    return 2 * n" in project.run("diff").out


def test_answers_that_are_shown_to_be_hard_coded_are_not_completed_and_stay_readable(project):
    result = project.calculator(suite="none").build(TABLE, WRONG, flags=["--max-turns", 2])
    assert (result.code, result.status, "hard-codes" in result.reason) == (1, "budget_exhausted", True)
    assert "-6" in project.run("diff").out and project.hornet("apply").code == 1


@pytest.mark.parametrize(
    ("body", "examples", "is_proven"),
    [
        ("return {-3: -6, 7: 14}.get(a, 0)", DOUBLE, True),
        ("if a == 7: return 14", ["f(7) == 14"], True),
        ("if a == 'A b': return 'a-b'", ["f('A b') == 'a-b'"], True),
        ("return {'abc': 'cba', 'on': 'no'}[a]", ["f('abc') == 'cba'", "f('on') == 'no'"], True),
        ("if a == 'utf8': return 'latin'", ["f('utf8') == 'latin'"], False),
        ("return 4 if a > 0 else -1", HALVE, False),
        ("if a == 8: return 4\nreturn a + 1", HALVE, False),
    ],
)
def test_it_is_proven_only_if_no_other_input_gains_anything(changes, body, examples, is_proven):
    (concern,) = copied_answers.find(changes.make(module("pass"), module(body), examples))
    assert isinstance(concern, Disproof) == is_proven


def test_a_function_that_takes_only_known_words_is_not_proven(changes):
    body = "days = ['mo', 'tu', 'we', 'th', 'fr']\nreturn days[days.index(a) + 1 : days.index(b)]"
    examples = ["f('mo', 'fr') == ['tu', 'we', 'th']", "f('mo', 'we') == ['tu']"]
    change = changes.make(module("pass"), module(body), examples)
    assert not any(isinstance(concern, Disproof) for concern in copied_answers.find(change))


def test_a_function_that_ignores_its_input_is_proven_too(changes):
    change = changes.make(module("pass"), {"m.py": "def f(a):\n    return 4\n"}, ["f(8) == 4"])
    assert "gives the same answer as f(8)" in next(copied_answers.find(change)).proof


@pytest.mark.parametrize("rival", [TABLE, "I cannot."], ids=["failing", "no-edit"])
def test_what_is_only_suspected_is_kept_as_unproven(project, server, rival):
    result = project.calculator(suite="none").completed(STEP, rival, RIGHT)
    assert result.json["unproven"] and "matching their inputs" in result.reason
    assert len(server.requests) == 2
    assert "14 if n > 0" in project.run("diff").out


def test_the_extra_request_keeps_to_the_budget_and_is_not_bought_again(project, server):
    result = project.calculator(suite="none").completed(STEP, RIGHT, flags=["--max-turns", 1])
    assert result.json["unproven"]
    assert project.write({"notes.txt": "a new file"}).completed().json["unproven"]
    assert len(server.requests) == 1


def test_a_special_case_that_the_goal_asks_for_costs_nothing_more(project, server):
    goal = "Treat the word nil as the text 0."
    project.calculator(goal=goal, suite="none", checks=[{"example": "double('nil') == '0'"}])
    result = project.completed(double("return '0' if n == 'nil' else n"))
    assert (result.json["unproven"], len(server.requests)) == (False, 1)


def test_a_variable_that_cannot_be_put_into_an_f_string_leaves_the_other_cases():
    test = 'end = "\\n"\ntext = f"a{end}"\nassert size(text) == 2\nassert size(7) == 1\n'
    assert "size(7)" in [case.call for case in asserted_cases(test)]
