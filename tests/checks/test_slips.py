"""Slips that show without running the code."""

import pytest

from hornet_pipeline.checks.concerns import slips
from hornet_pipeline.checks.concerns.change import Change
from hornet_pipeline.languages.base import LARGE
from hornet_pipeline.manifest.goal import Check
from hornet_pipeline.manifest.intent import Intent
from support.intents import intent_of
from support.large_files import PYTHON
from support.project import RIGHT, double

RULES = (slips.undefined_names, slips.unreachable_code, slips.debug_prints, slips.any_types)
F = "def f(n):\n    return n\n"
TYPED = "from typing import Any\ndef f(n: int, m: int) -> int:\n    return n\n"
JS = "function f(n) {\n  return n;\n}\n"


def f(*lines):
    return "def f(n):\n" + "".join(f"    {line}\n" for line in lines)


@pytest.fixture
def found(tree_of):
    def concerns(before, after):
        change = Change(tree_of(before), tree_of(after), Intent(), ())
        return [concern for rule in RULES for concern in rule(change)]

    return concerns


@pytest.mark.parametrize(
    ("path", "old", "new", "kind", "words"),
    [
        ("m.py", F, f("return n or math.inf"), "undefined_name", "`math`"),
        ("m.py", "import os\n" + f("return os.sep"), f("return os.sep"), "undefined_name", "`os`"),
        ("m.py", F, "k = 0\n" + f("j = k", "k = j", "return k"), "undefined_name", "`k`"),
        ("m.py", F, "def f[T](n: T) -> T:\n    return nn\n", "undefined_name", ": `nn`."),
        ("m.py", F, f("return 2 * n", "return n"), "unreachable_code", "`return n`"),
        ("m.py", F, f("if n: return 1", "else: raise KeyError", "n += 1"), "unreachable_code", "`n += 1`"),
        ("m.py", F, f("if False:", "    n += 1", "return n"), "unreachable_code", "`if False:`"),
        ("m.py", F, f("print('DEBUG', n)", "return n"), "debug_print", "`print('DEBUG', n)`"),
        ("m.py", F, F + "print(f(2))\n", "debug_print", "`print(f(2))`"),
        ("m.py", f("print(n)"), f("print(n)", "breakpoint()"), "debug_print", "`breakpoint()`"),
        ("m.py", F, "import typing as t\ndef f(n: t.Any) -> 'Any': ...\nAny = 1\n", "any_type", "2 of the 2"),
        ("m.py", TYPED, TYPED.replace("m: int", "m: Any"), "any_type", "m: Any"),
        ("m.js", JS, JS.replace("  return", "  return 0;\n  return"), "unreachable_code", "`return n;`"),
        ("m.js", JS, JS.replace("  return", "  console.log(n);\n  return"), "debug_print", "console.log(n)"),
        ("m.js", JS, JS.replace("  return", "  debugger;\n  return"), "debug_print", "`debugger;`"),
        ("m.ts", JS, JS.replace("(n)", "(n: any): any"), "any_type", "are `any`"),
        ("m.ts", JS, JS.replace("n;", "(n as any).a + (n as any).b;"), "any_type", "are `any`"),
    ],
)
def test_a_new_slip_is_quoted_and_an_old_one_is_not(found, path, old, new, kind, words):
    (concern,) = found({path: old}, {path: new})
    assert (concern.kind, concern.path, words in concern.text) == (kind, path, True), concern.text
    assert found({path: new}, {path: f"\n\n{new}"}) == []
    assert found({path: new, f"o{path}": ""}, {path: "", f"o{path}": new}) == []
    assert found({f"tests/{path}": old}, {f"tests/{path}": new}) == []


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("m.py", F, "from os.path import *\n" + f("return join(n)")),
        ("m.py", f("return _(n)"), f("return _(n) + _('s')")),
        ("m.py", F, "def f(n: Later): ...\nclass Later: ...\n"),
        ("m.py", F, "class Box[T]:\n    item: T\ntype Pair[K] = tuple[K, K]\n"),
        ("m.py", F, f("return", "yield")),
        ("m.py", F, f("while True:", "    if n: break", "return n")),
        ("m.py", f("return 1", "n += 1"), f("return 1", "n += 2")),
        ("m.py", f("print(n)"), f("print(n)", "print('done')")),
        ("m.py", F, f("print(n, file=n.out)", "n.print()")),
        ("m.py", F, F + "if __name__ == '__main__':\n    print(f(1))\n"),
        ("m.py", None, "for n in range(3):\n    print(n)\n"),
        ("m.py", F, "from typing import Any\ndef f(n: Any, *a: Any, **k: Any) -> dict[str, Any]: ...\n"),
        ("m.py", F, "def f(:\n    print(x)\n"),
        ("m.py", "def f(:\n    print(x)\n", "def f():\n    print(x)\n"),
        ("m.js", JS, JS.replace("return n;", "return g();\n  // hoisted\n  function g() {}")),
        ("m.js", JS, JS.replace("return n;", "switch (n) { case 1: return 2; break; default: return n; }")),
        ("m.js", JS, JS + "console.log(f(process.argv[2]));\n"),
        ("m.ts", JS, JS.replace("(n)", "(n: any, m: number, ...r: any): number")),
    ],
)
def test_what_is_no_slip(found, path, old, new):
    assert found({path: old} if old else {}, {path: new}) == []


def test_a_large_file_may_use_and_lose_names_far_from_the_change(found):
    old = "import os\n" + PYTHON.text(LARGE + 20_000).replace("def f9(", "def far(n=os.sep): ...\ndef f9(")
    line = PYTHON.wrong.split("\n")[1]

    def texts(new):
        return [concern.text for concern in found({"m.py": old}, {"m.py": new})]

    assert texts(old.replace(PYTHON.wrong, PYTHON.wrong.replace(line, "    return far(n)"))) == []
    assert "`afar`" in texts(old.replace(PYTHON.wrong, PYTHON.wrong.replace(line, "    return afar(n)")))[0]
    assert "`os`" in texts(old.removeprefix("import os\n"))[0]


@pytest.mark.parametrize(
    ("check", "is_slip"),
    [
        (Check("c", "run", "python cli.py", contains=("2",)), False),
        (Check("c", "run", "python cli.py | diff - expected"), False),
        (Check("c", "run", "python cli.py 2>&1 || false"), True),
    ],
)
def test_a_check_may_need_the_print(changes, check, is_slip):
    change = changes.make({"m.py": F}, {"m.py": f("print(n)")}, [check])
    assert bool(list(slips.debug_prints(change))) == is_slip


@pytest.mark.parametrize(
    ("goal", "is_allowed"),
    [("Make f print n.", True), ("Do not print n.", False), ("Remove the debug print.", False)],
)
def test_a_goal_may_ask_for_the_print(goal, is_allowed):
    assert intent_of(goal, {"m.py": F}).allow == (("debug_print:m.py",) if is_allowed else ())


def test_slips_go_back_to_the_model_once(project, server):
    sloppy = double("print('DEBUG')\n    return 2 * n if n < 99 else big(n)\n    return n")
    result = project.calculator(suite="none", strategy="direct").completed(sloppy, RIGHT)
    for words in ("`big`", "can never run: `return n`", "`print('DEBUG')`"):
        assert words in str(server.requests[1])
    assert result.json["concerns"] == []

    project.calculator("kept.yaml", suite="none", strategy="direct")
    result = project.completed(sloppy, sloppy.replace("99", "98"), file="kept.yaml")
    kinds = [concern["kind"] for concern in result.json["concerns"]]
    assert (kinds, len(server.requests)) == (
        ["side_effect", "undefined_name", "unreachable_code", "debug_print"],
        4,
    )
