"""Reading tracebacks and reports, and telling the reported failure from any other."""

import pytest

from hornet_pipeline.languages.tracebacks import read_traceback
from hornet_pipeline.planning.reproduction import read_report, why_not_reproduced
from hornet_pipeline.planning.scoping import meant

FILES = {
    "src/shop/cart.py": "def total(): ...\ndef add_item(): ...\n",
    "src/shop/utils.py": "def get(): ...\n",
    "src/shop/random.py": "def choice(): ...\n",
    "lib/total.js": "function total() {}\n",
    "src/lib.rs": "",
    "package.json": '{"name": "till"}',
    "tests/test_cart.py": "def test_it(): ...\n",
}
TEST = 'File "tests/test_cart.py", line 1, in test_it\n'
CRASH = 'File "src/shop/cart.py", line 1, in total\n'
REPORT = "File \"/app/shop/cart.py\", line 40, in total\n    return x[k]\nKeyError: 'a'"


@pytest.fixture(scope="module")
def tree(tree_of):
    return tree_of(FILES)


@pytest.mark.parametrize(
    ("place", "path"),
    [
        ('File "/home/a b/shop/src/shop/cart.py", line 3, in total', "src/shop/cart.py"),
        ('File "C:\\v\\Lib\\site-packages\\shop\\cart.py", line 3, in total', "src/shop/cart.py"),
        ('File "/v/lib/python3.12/site-packages/requests/utils.py", line 3, in get', None),
        ('File "/usr/lib/python3.12/random.py", line 3, in choice', None),
        ('File "/home/a/utils.py", line 3, in something_else', None),
        ("../shop/cart.py:3: in total", "src/shop/cart.py"),
        ("File ~/shop/cart.py:3, in total(items)", "src/shop/cart.py"),
        ("at Object.total (/app/node_modules/till/lib/total.js:3:9)", "lib/total.js"),
        ("at total (/app/node_modules/other/lib/total.js:3:9)", None),
        ("at file:///C:/app/lib/total.js:3:9", "lib/total.js"),
        ("at total (C:\\app\\lib\\total.js:3:9)", "lib/total.js"),
    ],
)
def test_a_frame_is_mapped_to_the_projects_file(tree, place, path):
    frames = read_traceback(f"{place}\nTypeError: no", tree).frames
    assert [(frame.path, frame.line) for frame in frames] == ([(path, 3)] if path else [])


@pytest.mark.parametrize(
    ("text", "error"),
    [
        (f"{CRASH}  raise ValueError(x)\nshop.errors.Sold: out\nExpected: 3\nValueError: later", "Sold: out"),
        (
            f"{CRASH}KeyError: 1\n\nDuring handling, another occurred:\n\n{CRASH}StopIteration",
            "StopIteration",
        ),
        (f"It dies. {CRASH.strip()} return x[k] KeyError: 'a'", "KeyError: 'a'"),
        (
            "panic: no such item\n\ngoroutine 1 [running]:\nmain.get(0x3)\n\t/a/b.go:4 +0x1d",
            "panic: no such item",
        ),
        ("a.rb:3:in 'Basket#mean': divided by 0 (ZeroDivisionError)", "ZeroDivisionError: divided by 0"),
        ("System.FormatException: no\n   at A.B.Read() in C:\\src\\B.cs:line 2", "FormatException: no"),
        ("==7==ERROR: AddressSanitizer: SEGV\n    #0 0x55d0 in pop /ci/stack.c:2:10", "panic: SEGV"),
        ("tests/test_cart.py:1: in test_it\nE   assert 1 == 2", "AssertionError: assert 1 == 2"),
        (
            "thread 'main' panicked at src/lib.rs:2:5:\nattempt to divide by zero",
            "panic: attempt to divide by zero",
        ),
    ],
)
def test_the_error_that_ended_it(tree, text, error):
    assert str(read_traceback(text, tree).error) == error


def test_a_traceback_puts_only_the_crashing_file_in_scope(tree):
    goal = f'Fix this:\n  File "try.py", line 1, in <module>\n    get(add_item())\n  {TEST}  {REPORT}'
    assert (meant(goal, tree).files, meant(goal, tree).protected) == (("src/shop/cart.py",), ())
    assert meant(f"{goal}\n\nNote it in NEWS.md.", tree).files == ("NEWS.md", "src/shop/cart.py")
    assert meant(" ".join(f"{goal}, but leave utils.py alone.".split()), tree).barred == (
        "src/shop/utils.py",
    )


@pytest.mark.parametrize(
    ("goal", "failures", "why"),
    [
        (REPORT, [f"{TEST}{CRASH}KeyError: 'b'"], None),
        (REPORT, [f"{TEST}{CRASH}KeyError: 'a'\n\n{TEST}AssertionError: it crashed"], None),
        (REPORT, [f"{TEST}{CRASH}KeyError: 'a'", f"{TEST}AssertionError"], None),
        (REPORT, [f"{TEST}{CRASH}KeyError: 'a'", f"{TEST}NameError: x"], "own mistake"),
        (REPORT, [f"{TEST}KeyError: 'a'"], "own mistake"),
        (REPORT, [f"{TEST}AssertionError: 1 != 2"], "an assertion"),
        (REPORT, [f"{TEST}{CRASH}TypeError: no"], "fails with TypeError"),
        (REPORT, [f"{TEST}{CRASH.replace('total', 'add_item')}KeyError: 'b'"], "at src/shop/cart.py:40"),
        (REPORT, ["Segmentation fault"], "nothing shows"),
        ("total() crashes with a KeyError.", [f"{TEST}{CRASH}KeyError: 'a'"], None),
        ("total() crashes with a KeyError.", [f"{TEST}AssertionError"], "an assertion"),
        ("total() crashes when empty.", [f"{TEST}{CRASH}IndexError: 0"], None),
        ("Fix total so that it raises ValueError.", [f"{TEST}AssertionError: ValueError not raised"], None),
        ("The total is wrong.", [f"{TEST}AssertionError: 1 != 2"], None),
        ("The total is wrong.", [f"{TEST}{CRASH}TypeError: no"], "a wrong result"),
        ("The total is wrong.", [f"{TEST}SyntaxError: invalid syntax"], "own mistake"),
    ],
)
def test_only_the_reported_reason_counts(tree, goal, failures, why):
    found = why_not_reproduced(read_report(goal, tree), failures, "", tree)
    assert found is None if why is None else why in found


def test_a_feature_is_no_report(tree):
    assert read_report("Add triple(n), which raises TypeError for None.", tree) is None
