"""Two changes to one file."""

import ast
import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hornet_pipeline.edits.merging import merge_file

BASE = "from os import sep\n\nA = 1\n\n\ndef f():\n    return 1\n"
G, H = "\n\n# Why.\ndef g():\n    return 2\n", "\n\ndef h():\n    return 3\n"
CHANGED = BASE.replace("return 1", "return 0")


def importing(line, text=BASE):
    return text.replace("sep\n", f"sep{line}\n")


def merged(path, *texts, ending="\n", encoding="utf-8"):
    data = merge_file(path, *(text.replace("\n", ending).encode(encoding) for text in texts))
    if data is None:
        return None
    text = data.decode(encoding)
    assert text.count("\n") == text.count(ending)
    return text.replace(ending, "\n")


def filling(template, ours, theirs, both, base=""):
    return [template.replace("@@", part) for part in (base, ours, theirs, both)]


def case(name):
    return f"\n  it('{name}', () => {{\n    expect({name}()).toBe(1);\n  }});\n"


def marked(name):
    return f"@pytest.mark.slow\ndef test_{name}():\n    assert {name}()\n\n\n"


def go(name):
    return f"\nfunc {name}() error {{\n\treturn nil\n}}\n"


def release(*sections):
    return "## Unreleased\n\n" + "".join(f"### {title}\n\n{entries}\n" for title, entries in sections)


def new_tests(*names):
    tests = "".join(f"\n\ndef test_{name}():\n    assert {name}()\n" for name in names)
    return f"import pytest\n\nfrom shop import {', '.join(names)}\n{tests}"


LOG = "# Changelog\n\n@@## 1.0\n\n### Added\n\n- All.\n"
METHOD = "\n    def b(self):\n        return 2\n"
GO_TOGETHER = [
    ("a.py", BASE, BASE + G, BASE + H, BASE + G + H),
    ("a.py", BASE, BASE + H, CHANGED, CHANGED + H),
    ("a.py", BASE, CHANGED + G, CHANGED + G + H, CHANGED + G + H),
    ("a.py", BASE, BASE + G, BASE.replace("A = 1", "A = 2") + H, BASE.replace("A = 1", "A = 2") + G + H),
    ("a.py", BASE[:-1], (BASE + G)[:-1], BASE + H, (BASE + G + H)[:-1]),
    (
        "a.py",
        BASE,
        importing("\nimport re") + G,
        importing("\nimport io"),
        importing("\nimport io\nimport re") + G,
    ),
    (
        "a.py",
        BASE,
        importing("\nimport re"),
        importing("\nimport io\nimport re"),
        importing("\nimport io\nimport re"),
    ),
    ("a.py", BASE, importing(", name") + G, importing(", path") + H, importing(", name, path") + G + H),
    (
        "a.py",
        *filling(
            "@@\n",
            "from a import (\n    b,\n    d,\n)",
            "from a import b, c",
            "from a import (\n    b,\n    c,\n    d,\n)",
            "from a import b",
        ),
    ),
    ("a.py", *filling("__all__ = [@@]\n", '"a", "c"', '"a", "b"', '"a", "b", "c"', '"a"')),
    ("a.py", *filling("__all__ = [@@]\n", '"c"', '"b"', '"b", "c"')),
    ("a.py", *filling('__all__ = [\n    "a",\n@@]\n', '    "c",\n', '    "b",\n', '    "b",\n    "c",\n')),
    ("a.py", *filling("class C:\n    def a(self):\n        return 1\n@@", H, METHOD, METHOD + H)),
    ("a.py", *filling("def f():\n    a()\n@@", H, "    b()\n", "    b()\n" + H)),
    (
        "test_a.py",
        *filling("import pytest\n\n\n@@" + marked("z"), marked("a"), marked("b"), marked("a") + marked("b")),
    ),
    ("test_a.py", "", new_tests("a"), new_tests("b"), new_tests("a", "b")),
    (
        "a.test.js",
        *filling(f"describe('x', () => {{{case('z')}@@}});\n", case("a"), case("b"), case("a") + case("b")),
    ),
    ("a.js", *filling("module.exports = { @@ };\n", "a, b", "a, c", "a, b, c", "a")),
    ("a.ts", *filling("import { @@ } from './m';\n", "a, c", "a, b", "a, b, c", "a")),
    ("a.go", *filling(f"package a\n{go('Z')}@@", go("A"), go("B"), go("A") + go("B"))),
    ("a.json", *filling('{\n  "a": 1@@\n}\n', ',\n  "b": 2', ',\n  "c": 3', ',\n  "b": 2,\n  "c": 3')),
    ("a.toml", *filling("[t]\na = 1\n@@", "b = 2\n", "c = 3\n", "b = 2\nc = 3\n")),
    (
        "CHANGES",
        *filling("1.1\n---\n\n@@- Old.\n", "- B, at\n  length.\n", "- A.\n", "- B, at\n  length.\n- A.\n"),
    ),
    (
        "CHANGES.rst",
        *filling(
            "@@1.0\n---\n", "Next\n----\n\n- B.\n\n", "Next\n----\n\n- A.\n\n", "Next\n----\n\n- B.\n- A.\n\n"
        ),
    ),
    (
        "CHANGELOG.md",
        *filling(
            LOG,
            release(("Added", "- B.\n")),
            release(("Added", "- A.\n")),
            release(("Added", "- B.\n- A.\n")),
        ),
    ),
    (
        "CHANGELOG.md",
        *filling(
            LOG,
            release(("Added", "- A.\n"), ("Fixed", "- B.\n")),
            release(("Added", "- C.\n")),
            release(("Added", "- A.\n- C.\n"), ("Fixed", "- B.\n")),
        ),
    ),
    (
        "CHANGELOG.md",
        *filling(
            LOG,
            release(("Added", "- A.\n")),
            release(("Fixed", "- B.\n")),
            release(("Added", "- A.\n"), ("Fixed", "- B.\n")),
        ),
    ),
    (
        "README.md",
        *filling(
            "# M\n@@",
            "\n## f\n\n### Use\n\n```\nf()\n```\n",
            "\n## g\n\n### Use\n\n```\ng()\n```\n",
            "\n## f\n\n### Use\n\n```\nf()\n```\n\n## g\n\n### Use\n\n```\ng()\n```\n",
        ),
    ),
]


@pytest.mark.parametrize("saved", [{}, {"ending": "\r\n", "encoding": "utf-8-sig"}])
@pytest.mark.parametrize(("path", "base", "ours", "theirs", "both"), GO_TOGETHER)
def test_different_additions_go_together(path, base, ours, theirs, both, saved):
    assert merged(path, base, ours, theirs, **saved) == both


@pytest.mark.parametrize(
    ("path", "base", "ours", "theirs"),
    [
        ("a.py", BASE, CHANGED, BASE.replace("return 1", "return 5")),
        ("a.py", BASE, BASE + H, BASE + H.replace("3", "4")),
        ("a.py", BASE, BASE + H, BASE + H.replace("()", "(x)")),
        ("a.py", BASE, BASE.partition("def")[0], CHANGED),
        ("a.py", BASE, BASE + "h = 1\n", BASE + H),
        ("a.py", BASE, importing("\nfrom a import x"), importing("\nfrom b import x")),
        ("a.py", BASE, BASE + G, BASE + "\0"),
        ("a.py", "", "X = [1]\n", "X = [2]\n"),
        ("a.py", *filling("X = [@@]\n", "1, 2", "3", "", "1")[:3]),
        ("a.py", *filling("def f(x):\n@@    return x\n", "    x += 1\n", "    x *= 2\n", "")[:3]),
        ("a.py", *filling("def f():\n    return [@@]\n", "1, 2", "1, 3", "", "1")[:3]),
        ("a.test.js", *filling("describe('x', () => {@@});\n", case("a"), case("a").replace("1", "2"), "", "\n")[:3]),
        ("a.json", *filling('{\n  "a": 1@@\n}\n', ',\n  "b": 2', ',\n  "b": 3', "")[:3]),
        ("README.md", *filling("# M\n@@", "\n## Use\n\nSo.\n", "\n## Use\n\nOtherwise.\n", "")[:3]),
    ],
)  # fmt: skip
def test_the_same_line_or_the_same_name_is_a_conflict(path, base, ours, theirs):
    assert merged(path, base, ours, theirs) is None


@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(
    st.lists(
        st.tuples(st.integers(0, 3), st.booleans(), st.sampled_from(["os", "re"])), min_size=2, max_size=4
    )
)
def test_any_number_of_new_functions_all_arrive_whole(additions):
    def function(name, is_cached=False):
        return "@cache\n" * is_cached + f"def {name}(x):\n    if x:\n        x += 1\n    return x\n"

    def file(imports, functions):
        return "".join(f"import {name}\n" for name in imports) + "".join(f"\n\n{each}" for each in functions)

    old = [function(f"old{number}", number == 1) for number in range(3)]
    base = result = file(["abc"], old)
    new = [function(f"new{number}", each[1]) for number, each in enumerate(additions)]
    for code, (place, _, module) in zip(new, additions, strict=True):
        result = merged("a.py", base, result, file(["abc", module], [*old[:place], code, *old[place:]]))
    places = [each[0] for each in additions]
    expected = [
        [*itertools.compress(new, [each == at for each in places]), *old[at : at + 1]] for at in range(4)
    ]
    assert result == file(sorted({"abc", *(each[2] for each in additions)}), itertools.chain(*expected))
    ast.parse(result)
