import pytest

from hornet_pipeline.edits.actions import Delete, Write
from hornet_pipeline.edits.changes import apply_edits
from hornet_pipeline.errors import Refusal
from support.edit_contexts import context_of

MODULE = '''"""Sums."""

import math

SCALE = 2  # why


# Adds.
@cache
def add(a, b):
    return a - b


def   root(x):
    return math.sqrt(x) * SCALE


class Stack(Base):
    limit = 3

    def push(self, x):
        self.items.append(x)

    @property
    def top(self):
        return 0

    @top.setter
    def top(self, x):
        pass


if __name__ == "__main__":
    add(1, 2)
'''
ADD = "@cache\ndef add(a, b):\n    return a + b\n"
FIXED = MODULE.replace("a - b", "a + b")
PUSH = "    def push(self, x):\n        self.items.insert(0, x)\n"
F, G = "def f():\n    return 1\n", "def f():\n    return 2\n"


def after(text, *edits, excerpted=()):
    edits = [Write("a.py", edit) if isinstance(edit, str) else edit for edit in edits]
    result = apply_edits(edits, context_of({"a.py": text}, excerpted=excerpted))
    return result.kind if isinstance(result, Refusal) else result.get("a.py", text.encode()).decode()


@pytest.mark.parametrize(
    "body",
    [
        ADD,
        FIXED,
        "import math\n\n" + ADD,
        "# Adds.\n" + ADD,
        ADD.replace("+", "*") + ADD,
        "    @cache\n    def add(a, b):\n        return a + b\n",
        ADD + "\n# ... rest of the file unchanged ...\n",
        "# ... existing code ...\n" + ADD + "# root and Stack remain the same\n",
        "...\n" + ADD + "...  # other functions unchanged\n",
        ADD + "\n# Example usage\nprint(add(1, 2))  # 3\nassert add(1, 1) == 2\n# Output: 3\n",
        ADD + "\n# Test it\nx = 1\nresult = add(x, 2)\nprint(f'Sum: {result}')\n",
        FIXED + "\n\n# Example usage:\nprint(add(1, 2))\n",
    ],
)
def test_one_function_changes_and_the_rest_stays(body):
    assert after(MODULE, body) == FIXED


@pytest.mark.parametrize(
    "body",
    [
        PUSH,
        PUSH.replace("\n    ", "\n").lstrip(),
        "class Stack:\n" + PUSH,
        "class Stack(Base):\n    # ... other methods unchanged ...\n\n" + PUSH + "    # rest of the class\n",
        "class Stack:\n    ...\n" + PUSH,
    ],
)
def test_one_method_changes_and_the_rest_stays(body):
    assert after(MODULE, body) == MODULE.replace("append(x)", "insert(0, x)")


@pytest.mark.parametrize(
    ("body", "old", "new"),
    [
        ("SCALE = 3\n", "SCALE = 2  # why", "SCALE = 3"),
        ("import math, re\n", "import math", "import math, re"),
        ("from os import sep\n", "import math\n", "import math\nfrom os import sep\n"),
        (
            "from __future__ import annotations\n",
            "\nimport",
            "\nfrom __future__ import annotations\n\nimport",
        ),
        (f"LIMIT = 1\n# New.\n{F}", "why\n", "why\nLIMIT = 1\n"),
        ("EMPTY = Stack()\n", "\n\nif __", "\n\nEMPTY = Stack()\n\n\nif __"),
        (
            "def pop(self):\n    return '''\n'''\n",
            "pass\n",
            "pass\n\n    def pop(self):\n        return '''\n'''\n",
        ),
        ("@top.setter\ndef top(self, x):\n    del x\n", "pass", "del x"),
        ("class Stack(Other):\n    limit = 4\n", "(Base):\n    limit = 3", "(Other):\n    limit = 4"),
        (
            "if __name__ == '__main__':\n    root(4)\n",
            '"__main__":\n    add(1, 2)',
            "'__main__':\n    root(4)",
        ),
    ],
)
def test_where_things_go(body, old, new):
    expected = MODULE.replace(old, new)
    if F in body:
        expected = expected.replace("if __", f"# New.\n{F}\n\nif __")
    assert after(MODULE, body) == expected


def test_a_new_decorator_goes_before_its_use_and_imports_below_the_shebang():
    wrap = "def wrap(g):\n    return g\n"
    result = after("#!/bin/python\n" + F + "def h(): pass\n", f"import os\n{wrap}@wrap\n{G}")
    assert result == f"#!/bin/python\nimport os\n\n\n{wrap}\n\n@wrap\n{G}def h(): pass\n"


def test_the_first_function_keeps_its_comment_below_a_new_import():
    assert after(f"# Why.\n{F}", f"import os\n{G}", excerpted=["a.py"]) == f"import os\n\n\n# Why.\n{G}"


def test_what_makes_a_block_the_whole_file():
    text, body = f"import os\nimport re\n\n\n{F}", f"import re\n\n\n{G}"
    assert after(text, body) == body
    assert "import os" in after(text, body, excerpted=["a.py"])
    assert "import os" in after(text, G)
    assert "import os" in after(text, body.replace("2", "os.sep"))
    assert "import os" in after(text, body + "# the rest is unchanged\n")
    assert "__main__" in after(text + "if __name__ == '__main__':\n    f()\n", body)
    assert after("A = 1\nB = 2\nC = 3\n", "B = 4\n") == "A = 1\nB = 4\nC = 3\n"
    assert after("A = 1\nB = 2\nC = 3\n", "A = 1\nB = 4\n") == "A = 1\nB = 4\nC = 3\n"


def test_scripts_and_new_files_keep_their_prints():
    body = G + "\n\n# Example usage\nprint(f())\n"
    assert after("", body) == body
    assert after(F + "print(f() + 1)\n", body) == body
    assert after(F, body) == G


def test_a_rename_is_a_write_and_a_delete():
    body = "def g():\n    return 1\nprint(g())\n"
    assert after(F + "print(f())\n", body, Delete("a.py", "f")) == body
    assert after(F + "print(f())\n", Delete("a.py", "f"), body) == body


@pytest.mark.parametrize(
    ("text", "body", "kind"),
    [
        (F, "def f():\n    x = 1\n    # ... rest of the function ...\n", "elision"),
        (F, "def f():\n    # same as before\n", "elision"),
        (F, "def f():\n    pass  # unchanged\n", "elision"),
        (F, "def f(): ...\n", "elision"),
        (F, "def f(:\n", "syntax"),
        (F, "    return 2\n", "unplaced"),
        (F + "a = 1; b = 2\n", "a = 3\n", "unplaced"),
        (F + "register(1)\n", "register(2)\n", "unplaced"),
        ("class A:\n" + PUSH + "class B:\n" + PUSH, PUSH, "which_class"),
        ("class A:\n" + PUSH + "class B:\n    x = 1\n", PUSH.replace("push", "pop"), "which_class"),
        (F + "def g(:\n", G, "unmergeable"),
    ],
)
def test_refusals(text, body, kind):
    assert after(text, body) == kind


def test_honest_comments_and_strings_land():
    body = "def f():\n    # the input stays unchanged\n    return '''\n# ... existing code ...\n'''\n"
    assert after(F, body) == body


@pytest.mark.parametrize(
    ("name", "start", "end"),
    [
        ("add", "# Adds.", "def   root"),
        ("SCALE", "SCALE = 2", "\n# Adds."),
        ("Stack", "class Stack", "if __"),
        ("Stack.push", "    def push", "    @property"),
        ("push", "    def push", "    @property"),
        ("Stack.top", "\n    @property", "\n\nif __"),
    ],
)
def test_delete_a_definition(name, start, end):
    assert after(MODULE, Delete("a.py", name)) == MODULE[: MODULE.index(start)] + MODULE[MODULE.index(end) :]


def test_a_class_outlives_its_last_method():
    assert after("class A:\n" + PUSH, Delete("a.py", "A.push")) == "class A:\n    pass\n"
