"""The verifier writes a real test for a bug report, which is frozen only if it fails for the reported reason."""

import shutil

import pytest
import yaml

from support.project import edit, unittest_file

CART = """
from shop.prices import price_of


class Cart:
    def __init__(self, *items):
        self.items = items

    def total(self):
        return sum(price_of(item) for item in self.items)
"""
FILLER = "".join(f"def unused_{n}(value):\n    return value + {n}\n\n\n" for n in range(80))
PRICE = 'def price_of(item):\n    return item["price"] - item["discount"]\n'
REPORT = """Items without a discount break the checkout:

Traceback (most recent call last):
  File "/home/ann/bin/checkout.py", line 7, in <module>
    print(Cart(*load()).total())
  File "/srv/venv/lib/python3.12/site-packages/shop/cart.py", line 9, in total
    return sum(price_of(item) for item in self.items)
  File "/srv/venv/lib/python3.12/site-packages/shop/prices.py", line 12, in price_of
    return item["price"] - item["discount"]
KeyError: 'discount'
"""


def fenced(code):
    return f"Here it is.\n```\n{code}```\n"


def cart_test(assertion, module="shop.cart"):
    return fenced(unittest_file(module, "test_no_discount", assertion))


def fix(expression):
    return edit("shop/prices.py", f"def price_of(item):\n    return {expression}")


GOOD = cart_test('Cart({"price": 5}, {"price": 2}).total() == 7')
FIX, OTHER_FIX = (
    fix('item["price"] - item.get("discount", 0)'),
    fix('-item.get("discount", 0) + item["price"]'),
)


@pytest.fixture
def shop(project):
    files = {
        "shop/__init__.py": "",
        "shop/cart.py": CART,
        "shop/prices.py": FILLER + PRICE,
        "tests/__init__.py": "",
        "tests/test_cart.py": unittest_file("shop.cart", "test_empty", "Cart().total() == 0"),
    }
    return project.write(files).manifest(goal=REPORT, suite="python -m unittest")


def frozen(project, run="goal"):
    [check] = [each for each in project.record("goal-acceptance.json", run)["checks"] if each["source"]]
    return check


def planned(project, server, *replies):
    server.say(*replies)
    result = project.hornet("plan", "goal.yaml")
    assert result.status == "planned", result.out + result.err
    return result


@pytest.mark.slow
def test_a_traceback_becomes_a_frozen_test_that_judges_revisions_too_and_stays_out_of_the_patch(shop, server):
    result = shop.completed(GOOD, FIX)
    asked = server.prompts[0]
    assert asked.index("shop/prices.py:") < asked.index("shop/cart.py\n") < asked.index("def test_empty")
    assert "def price_of" in asked and "unused_" not in asked and "for unittest" in asked
    assert "test_no_discount" not in server.prompts[1]
    assert (result.json["changed"], result.json["unproven"]) == (["shop/prices.py"], False)
    check = frozen(shop)
    assert (check["author"], check["target"].startswith("tests/test_")) == ("model", True)
    assert f"test: {check['target']}" in shop.run("verify").err
    shop.hornet("report")
    assert "test_no_discount" in (shop.run_folder() / "report.html").read_text()

    assert_that_a_revision_inherits_it(shop.copy("revised"), server)

    # The user's own later edit would undo the fix, and only the frozen test can tell.
    shop.write({"shop/cart.py": CART.replace("price_of(item) for", 'price_of(item) + item["tax"] for')})
    refused = shop.hornet("apply")
    assert (refused.code != 0, check["target"] in refused.reason) == (True, True), refused.out
    assert shop.write({"shop/cart.py": CART}).hornet("apply").code == 0
    assert not (shop.folder / check["target"]).exists()


def assert_that_a_revision_inherits_it(shop, server):
    example = {"example": 'price_of({"price": 1, "discount": 3}) == 0'}
    shop.manifest(
        "next.yaml", goal="Never below zero.", parent="goal.yaml", files=["shop/prices.py"], checks=[example]
    )
    undoes = fix('max(item["price"] - item["discount"], 0)')
    shop.completed(undoes, fix('max(item["price"] - item.get("discount", 0), 0)'), file="next.yaml")
    assert "KeyError" in server.prompts[-1] and "def test_no_discount" in server.prompts[-1]
    assert frozen(shop, "next")["inherited_from"] == "goal"


@pytest.mark.slow
def test_the_verifier_is_told_why_and_ends_by_being_asked_for_asserts(shop, server):
    replies = cart_test("Cart().total() == 0", "shop.basket"), cart_test("Cart(None).total() == 0")
    result = planned(shop, server, *replies, 'assert price_of({"price": 5}) == 5')
    assert "its own mistake: ModuleNotFoundError" in server.prompts[1]
    assert "from shop.basket import" in server.prompts[1]
    assert "it fails with TypeError" in server.prompts[2] and "Write the assert lines" in server.prompts[2]
    assert (result.json["model_tests"], len(result.json["checks"])) == ({}, 1)


@pytest.mark.slow
def test_the_coder_cannot_replace_it_and_only_the_user_can_drop_it(shop, server):
    result = planned(shop, server, cart_test('Cart({"price": 5}).total() == 6'))
    [path] = result.json["model_tests"]
    assert "def test_no_discount" in result.json["yaml"] and "checks" not in yaml.safe_load(
        result.json["yaml"]
    )
    own_version = edit(
        path, unittest_file("shop.cart", "test_no_discount", 'Cart({"price": 5}).total() == 5')
    )
    [question] = shop.build(FIX + own_version, OTHER_FIX).json["questions"]
    assert (question["choices"], "total() == 6" in question["text"]) == (["keep", "drop"], True)
    shop.hornet("answer", "goal", "q-1", "--text", "drop")
    result = shop.hornet("resume")
    assert (result.status, result.json["unproven"], len(server.requests)) == ("completed", True, 3)


@pytest.mark.slow
def test_a_wrong_value_needs_an_assertion_under_pytest_and_copying_its_answer_is_noticed(project, server):
    ruler = "class Ruler:\n    def half(self, n):\n        return n // 3\n"
    project.write({"ruler.py": ruler}).manifest(goal="Ruler.half is wrong: it gives a third.")
    test = "from ruler import Ruler\n\n\ndef test_half():\n    assert Ruler().half(84) == 42\n"
    copied = edit("ruler.py", ruler.replace("n // 3", "42"))
    replies = fenced("def test_half():\n    assert False\n"), fenced(test), copied
    result = project.build(*replies, flags=["--max-turns", 3])
    assert "for pytest" in server.prompts[0] and "none of the project's code" in server.prompts[1]
    assert (result.code, "hard-codes the checks' answers" in result.reason) == (1, True)


def test_a_small_function_still_gets_asserts_and_is_told_why_one_was_unusable(project, server):
    project.calculator(goal="Fix double: it returns n instead of twice n.", checks=None, suite="none")
    result = planned(
        project, server, "assert duble(2) == 4\nassert double(n) == 2 * n", "assert double(2) == 4"
    )
    assert "assert function(literal arguments)" in server.prompts[0]
    assert "it uses duble" in server.prompts[1] and "literal values only" in server.prompts[1]
    assert [check["example"] for check in result.json["checks"]] == ["double(2) == 4"]


@pytest.mark.slow
@pytest.mark.parametrize("suite", ["python -m unittest", "python -m unittest test_old"])
def test_a_crash_deep_in_a_library_is_recognised(project, server, suite):
    loader = "import copy\n\n\ndef load(depth):\n    value = (n for n in ())\n    for _ in range(depth):\n"
    loader += "        value = {1: [value]}\n    return copy.deepcopy(value)\n"
    goal = 'File "C:\\app\\loader.py", line 8, in load\nTypeError: cannot pickle'
    project.write({"loader.py": loader, "test_old.py": unittest_file("loader", "test_it", "load")})
    project.manifest(goal=goal, suite=suite)
    assert planned(project, server, fenced(unittest_file("loader", "test_deep", "load(9)"))).json[
        "model_tests"
    ]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("npm"), reason="needs Node")
def test_node(project, server):
    head = 'const test = require("node:test");\nconst assert = require("node:assert");\n'
    head += 'const { total } = require("../total.js");\n'
    code = (
        "function total(items) {\n  return items.reduce((a, b) => a + b);\n}\nmodule.exports = { total };\n"
    )
    files = {
        "package.json": '{"scripts": {"test": "node --test test/total.test.js"}}',
        "total.js": code,
        "test/total.test.js": head + 'test("adds", () => assert.equal(total([1, 2]), 3));\n',
    }
    goal = "TypeError: Reduce of empty array with no initial value\n    at Array.reduce (<anonymous>)\n"
    goal += "    at total (/home/ann/till/total.js:2:16)\n    at main (/home/ann/run.js:4:1)"
    project.write(files).manifest(goal=goal)
    mistaken = fenced(head + 'test("empty", () => assert.equal(totl([]), 0));\n')
    fixed = edit("total.js", code.replace("a + b)", "a + b, 0)"))
    result = project.completed(mistaken, mistaken.replace("totl", "total"), fixed)
    assert "its own mistake: ReferenceError" in server.prompts[1]
    assert (result.json["unproven"], frozen(project)["target"].startswith("test/")) == (False, True)
