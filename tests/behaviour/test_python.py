"""Old and new Python, compared in the real sandbox."""

from contextlib import closing

import pytest

from hornet_pipeline.checks.findings import Behaviour
from support.comparisons import compared, edited, rows
from support.passed_changes import PassedChanges

PYTEST = "python -m pytest -q"
SHOP = {
    "shop.py": """
        import functools, random, time, uuid

        RATES = {"eur": 2}
        LIMIT = 100


        def cookie(name, max_age=None):
            parts = [name]
            if max_age is not None:
                parts.append(f"Max-Age={max_age}")
            return "; ".join(parts)


        def set_rate(currency, rate):
            RATES[currency] = rate


        def price(amount, currency):
            return amount * RATES[currency]


        def _postage(weight):
            if weight > LIMIT:
                raise ValueError("too heavy")
            return 5


        def ticket(name):
            print("printing", name)
            return {"name": name.title(), "at": time.time(), "luck": random.random(), "tags": list({"a", "b", "c"})}


        def largest(items):
            return sorted(items)[-1]


        class Cart:
            def __init__(self):
                self.items = []
                self.stamp = None
                self.id = uuid.uuid4().hex

            def add(self, weight):
                self.items.append(weight)

            def postage(self):
                return _postage(sum(self.items))
    """,
    "test_shop.py": """
        from shop import *

        def test_all():
            assert cookie("a", max_age=60) == "a; Max-Age=60"
            assert price(2, "eur") == 4
            set_rate("usd", 3)
            assert ticket("ann")["name"] == "Ann"
            assert largest([1, 2, 3]) == 3
            cart = Cart()
            cart.add(7)
            assert cart.postage() == 5
    """,
}


def refactored(changes, old, new):
    return compared(changes, SHOP, edited(SHOP, "shop.py", old, new), suite=PYTEST)


@pytest.mark.parametrize(
    ("old", "new", "call", "before", "after"),
    [
        ("max_age is not None", "max_age", "cookie('', max_age=0)", "'; Max-Age=0'", "''"),
        (
            "weight > LIMIT",
            "weight >= LIMIT",
            "x = Cart(); x.add(100); x.postage()",
            "5",
            "raises ValueError",
        ),
        ("LIMIT = 100", "LIMIT = 101", "x = Cart(); x.add(101); x.postage()", "raises ValueError", "5"),
        ("ValueError", "KeyError", "x.postage()", "raises ValueError", "raises KeyError"),
        ("too heavy", "heavy", "x.postage()", "str(error) is 'too heavy'", "str(error) is 'heavy'"),
        ("self.stamp = None", "pass", "Cart()", "result.stamp is None", "result.stamp is gone"),
        ('"printing", name', "name", "ticket('')", r"prints 'printing \n'", r"prints '\n'"),
        (
            "return sorted(items)[-1]",
            "items.sort(); return items[-1]",
            "largest([",
            "items is [",
            "items is [",
        ),
        ("def postage(", "@functools.cache\n            def postage(", "x.postage(); x.add(", "raises", "5"),
        ("return 5", "while weight < 0: pass\n            return 5", "x.add(-", "5", "hangs"),
    ],
    ids=[
        "zero",
        "boundary",
        "constant",
        "exception",
        "message",
        "field",
        "output",
        "argument",
        "cache",
        "hang",
    ],
)
def test_a_difference_is_found_and_shrunk(changes, old, new, call, before, after):
    [found] = refactored(changes, old, new).differences
    assert call in found.call and found.before.startswith(before) and found.after.startswith(after), found


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("if max_age is not None:", "if not (max_age is None):"),
        ("sorted(items)[-1]", "sorted(items).pop()"),
        ("self.items = []", "self.items = list()\n                self._spare = 0"),
        ('print("printing", name)', 'print(f"printing {name}")'),
    ],
    ids=["condition", "expression", "private field and a random id", "clock and chance"],
)
def test_a_right_refactoring_is_compared_in_full(changes, old, new):
    found = refactored(changes, old, new)
    assert (rows(found), found.not_reached, found.not_compared) == ([], (), ())
    assert found.calls > 10


KINDS = """
    import contextlib, logging

    class Signal:
        def __init__(self):
            self.is_muted = False

        @contextlib.contextmanager
        def muted(self):
            self.is_muted = True
            yield
            self.is_muted = False

        def send(self, kind: str):
            logging.getLogger(__name__).debug("sending %s", kind)
            return getattr(self, f"_on_{kind}", str)()

        def _on_ab(self):
            return 1

    def twice(function):
        return lambda value: function(function(value))
"""


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("is_muted = True", "is_muted = 1"),
        ("sending", "sent"),
        ("return 1", "return 2"),
        ("function(value)", "value"),
    ],
    ids=["context manager", "log", "looked up by name", "returned function"],
)
def test_code_that_no_test_calls_is_reached_from_its_signature(changes, old, new):
    assert compared(changes, {"m.py": KINDS}, {"m.py": KINDS.replace(old, new)}).differences


def test_lines_that_no_call_runs_are_named_until_a_call_is_given(changes):
    before = {
        "m.py": "def f(key):\n    if sum(map(ord, key)) * 7919 == 8655467:\n        return 1\n    return 0\n"
    }
    after = edited(before, "m.py", "return 1", "return 2")
    assert compared(changes, before, after).not_reached == ("m.py:3",)
    assert rows(compared(changes, before, after, calls=["f(chr(1093))"])) == [(f"f('{chr(1093)}')", "1", "2")]


MOVED = {
    "app.py": "import math\nSCALE = 2\n\nclass Box(object):\n"
    "    def area(self, r):\n        return math.pi * r * SCALE\n"
}
BOX = "class Box:\n    def area(self, r: float) -> float:\n        '''Of a circle.'''\n"
BOX += "        return math.pi * r * SCALE\n"


def test_moved_code_annotations_and_docstrings_need_no_call(changes):
    after = {"app.py": "from box import Box, SCALE\n", "box.py": f"import math\nSCALE: int = 2\n{BOX}"}
    assert compared(changes, MOVED, after) == Behaviour()


@pytest.mark.parametrize(
    "head", ["import math\nSCALE = 3\n", "import cmath as math\nSCALE = 2\nmath.pi = 3\n"]
)
def test_a_move_that_gives_a_name_another_meaning_is_run(changes, head):
    after = {"app.py": "from box import Box, SCALE\n", "box.py": head + BOX}
    assert compared(changes, MOVED, after).differences


def test_an_annotation_that_breaks_the_import_is_a_difference(changes):
    before = {"m.py": "def f(path):\n    return path\n"}
    after = {
        "m.py": "import typing\nif typing.TYPE_CHECKING:\n    import os\n"
        "def f(path: os.PathLike):\n    return path\n"
    }
    assert rows(compared(changes, before, after)) == [("import m", "None", "raises NameError")]


def test_calls_come_from_doctests_and_may_hold_a_tests_own_objects(changes):
    before = {
        "m.py": '''
            def rank(items, key):
                return sorted(items, key=key)

            def width(day):
                """
                >>> import datetime
                >>> width(datetime.date(2020, 1, 5))
                1
                """
                return 1 if day.day < 10 else 2
        ''',
        "test_m.py": "from m import rank\ndef test_it():\n    assert rank([2, 1], lambda n: n % 7) == [1, 2]\n",
    }
    assert (
        "<lambda>"
        in rows(compared(changes, before, edited(before, "m.py", ", key=key", ""), suite=PYTEST))[0][0]
    )
    assert "date(" in rows(compared(changes, before, edited(before, "m.py", "< 10", "<= 10")))[0][0]


def test_a_call_with_effects_is_stopped_and_its_lines_are_not_compared(changes):
    before = {"m.py": "import os\ndef clear(name: str):\n    os.system('touch made')\n    return name\n"}
    assert compared(changes, before, edited(before, "m.py", "return name", "return name[:]")).not_reached == (
        "m.py:4",
    )


def test_nothing_is_called_where_there_is_a_network(tmp_path, bare_environment):
    changes = PassedChanges(tmp_path, bare_environment, network=True)
    with closing(changes.worker):
        found = compared(
            changes, {"m.py": "def f(n):\n    return n\n"}, {"m.py": "def f(n):\n    return 1\n"}
        )
    assert found == Behaviour(not_compared=("m.py",))


WORDS = {
    "words.py": """
        def plural(word):
            if not word:
                return word
            if word.endswith("sh"):
                return word + "es"
            return word + "s"
    """,
    "test_words.py": "from words import plural\ndef test_it():\n    assert plural('cat') == 'cats'\n",
}


@pytest.mark.parametrize(
    ("old", "new", "objections"),
    [
        ('"sh"', '("sh", "x")', []),
        ('"sh"', '"x"', [("plural('sh')", "unrelated")]),
        (
            "if not word:\n                return word",
            'if word[-1] == "x":\n                return word + "es"',
            [("plural('')", "crash")],
        ),
    ],
    ids=["right", "replaces what it should add to", "drops a guard"],
)
def test_a_fix_shows_what_else_it_changes_and_objects_to_what_it_should_not(changes, old, new, objections):
    after, example = edited(WORDS, "words.py", old, new), "plural('box') == 'boxes'"
    found = compared(changes, WORDS, after, behaviour="changes", examples=[example], suite=PYTEST)
    assert [(each.call, each.objection) for each in found.differences if each.objection][:1] == objections
    assert ("plural('x')", "'xs'", "'xes'") in rows(found)
    assert "plural('box')" not in [each.call for each in found.differences]


@pytest.mark.parametrize("old", ["pass", "raise NotImplementedError", "return 0"])
def test_a_function_that_did_nothing_right_has_nothing_to_keep(changes, old):
    before, after = ({"m.py": f"def share(n):\n    {body}\n"} for body in (old, "return 7 / n"))
    found = compared(changes, before, after, behaviour="changes", examples=["share(7) == 1.0"])
    assert not any(each.objection for each in found.differences)


def test_a_part_of_an_address_that_is_printed_is_no_difference(changes):
    before = {"m.py": "def show(n: int):\n    print(n, repr(lambda: n)[:-9])\n"}
    assert rows(compared(changes, before, edited(before, "m.py", "print(n,", "print(f'{n}',"))) == []


def test_an_order_that_goes_by_addresses_is_no_difference(changes):
    before = {
        "m.py": "class Tag:\n    def __init__(self, n):\n        self.n = n\n"
        "def numbers(ns):\n    return [tag.n for tag in {Tag(n) for n in ns}]\n"
    }
    after = edited(before, "m.py", "{Tag(n) for n in ns}", "set(map(Tag, ns))")
    assert rows(compared(changes, before, after, calls=["numbers([1, 2])"])) == []


@pytest.mark.parametrize(("pattern", "is_objected_to"), [("[a-z+]+", False), ("[a-z+;]+", True)])
def test_a_pattern_that_now_matches_more_than_the_goals_case(changes, pattern, is_objected_to):
    before = {
        "m.py": "import re\ndef is_name(text):\n    return bool(re.fullmatch('[a-z]+', text))\n",
        "test_m.py": "from m import is_name\ndef test_it():\n    assert is_name('ann') and not is_name('a b')\n",
    }
    after, example = edited(before, "m.py", "[a-z]+", pattern), "is_name('a+b') == True"
    found = compared(changes, before, after, behaviour="changes", examples=[example], suite=PYTEST)
    assert any(each.objection for each in found.differences) == is_objected_to


@pytest.mark.parametrize("path", ["app/docs/render.py", "readme_parser.py"])
def test_code_is_compared_whatever_its_file_is_called(changes, path):
    before = {path: "def width(n: int):\n    return n\n"}
    assert rows(compared(changes, before, edited(before, path, "return n", "return -n")))


@pytest.mark.parametrize("start", ["import not_installed", "raise ValueError('no settings')"])
def test_a_constant_of_a_module_that_cannot_be_imported_is_not_reached(changes, start):
    before = {"m.py": f"{start}\nLIMIT = 1\n"}
    assert compared(changes, before, edited(before, "m.py", "= 1", "= 2")).not_reached == ("m.py:2",)


def test_a_constant_that_is_written_in_another_way_is_the_same(changes):
    before = {"m.py": "LIMIT = 1024\n"}
    found = compared(changes, before, edited(before, "m.py", "1024", "2**10"))
    assert (rows(found), found.not_reached) == ([], ())
