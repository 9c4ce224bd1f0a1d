import textwrap

import pytest

from hornet_pipeline.languages.python.matching import matches_inputs
from hornet_pipeline.manifest.goal import Check
from hornet_pipeline.source.store import FILE, Content, Store
from hornet_pipeline.source.tree import Tree
from support.project import RIGHT, WRONG, double

DOUBLE = ["f(-3) == -6", "f(7) == 14"]
ADD = ["f(2, 3) == 5", "f(4, b=9) == 13"]
CHAIN = double("if n == -3:\n        return -6\n    if n == 7:\n        return 14\n    return 0")
TABLE = double("return {-3: -6, 7: 14}.get(n, n)")


@pytest.fixture
def is_flagged(tmp_path):
    store = Store(tmp_path / "store")
    store.create()

    def tree(body):
        text = f"def f(a, b=None):\n{textwrap.indent(body, '    ')}\n    return a\n"
        made = store.put([("m.py", Content(FILE, text.encode()))])
        return Tree(store, made, made)

    def judge(body, failing, holding=(), goal="Mend f.", before="pass"):
        checks = [Check(text, "example", text) for text in (*failing, *holding)]
        return matches_inputs(tree(body), tree(before), checks, failing, goal)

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
        ("if a == 'A b': return 'a-b'", ['len(f("A b")) == 3']),
        ("return a in (4, 10)", ["f(4) == True", "f(10) == True"]),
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
    ],
)
def test_general_code_and_honest_special_cases_are_not(is_flagged, body, examples, more):
    assert not is_flagged(body, examples, **more)


def test_an_example_in_the_goal_does_not_ask_for_a_special_case(is_flagged):
    assert is_flagged("if a == 'A b': return 'a-b'", ["f('A b') == 'a-b'"], goal="Slugs: f('A b') == 'a-b'.")


def test_a_general_answer_wins_with_one_more_request(project, server):
    result = project.calculator(suite="none").completed(CHAIN, RIGHT)
    assert (result.json["unproven"], len(server.requests)) == (False, 2)
    assert "general" in server.prompts[1] and "general" not in server.prompts[0]
    assert "n == 7" not in server.prompts[1]
    assert "+    return 2 * n" in project.run("diff").out


@pytest.mark.parametrize(
    "rival", [WRONG, TABLE, CHAIN, "I cannot."], ids=["wrong", "table", "same", "no-edit"]
)
def test_without_a_general_answer_it_is_kept_as_unproven(project, server, rival):
    result = project.calculator(suite="none").completed(CHAIN, rival, RIGHT)
    assert result.json["unproven"] and "matching their inputs" in result.reason
    assert len(server.requests) == 2
    assert "n == 7" in project.run("diff").out


def test_the_extra_request_keeps_to_the_budget_and_is_not_bought_again(project, server):
    result = project.calculator(suite="none").completed(TABLE, RIGHT, flags=["--max-turns", 1])
    assert result.json["unproven"]
    assert project.write({"notes.txt": "a new file"}).completed().json["unproven"]
    assert len(server.requests) == 1


def test_a_special_case_that_the_goal_asks_for_costs_nothing_more(project, server):
    goal = "Treat the word nil as the text 0."
    project.calculator(goal=goal, suite="none", checks=[{"example": "double('nil') == '0'"}])
    result = project.completed(double("return '0' if n == 'nil' else n"))
    assert (result.json["unproven"], len(server.requests)) == (False, 1)
