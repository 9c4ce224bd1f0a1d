import json

from hypothesis import given, settings
from hypothesis import strategies as st

from hornet_pipeline.edits.actions import Replace, Write
from hornet_pipeline.edits.changes import apply_edits
from hornet_pipeline.edits.merging import merge_file
from hornet_pipeline.errors import Refusal
from hornet_pipeline.languages.python.syntax import syntax_error
from hornet_pipeline.source.text import shown
from support.edit_contexts import context_of, fenced, outcome

QUICK = settings(derandomize=True, database=None, deadline=None, max_examples=100)
STATEMENTS = [
    '"""Doc."""\n',
    "import os\n",
    "from a import (b,\n    c)\n",
    "A = 1\n",
    "A = 2; B = A\n",
    "def f():\n    return 1\n",
    "# Why.\n@wrap\ndef f(): return A\n",
    "def g(self):\n\treturn '''\n'''\n",
    "    def g(self):\n        pass\n",
    "class K:\n    x = 1\n    def g(self):\n        pass\n",
    "class K(L): y = 2\n",
    "if __name__ == '__main__':\n    f()\n",
    "print(f())\n",
    "# ... rest unchanged\n",
    "...\n",
    "\f\n",
]
MARKUP = [
    *("```\n", "```python\n", "````\n", "<<<<<<< SEARCH\n", "=======\n", ">>>>>>> REPLACE\n", "\n"),
    *("a.py\n", "b.md\n", "test_a.py\n", "# a.py\n", "DELETE a.py::f\n", "DELETE ", "READ ", "../", "{", '"'),
]
FILES = {"a.py": STATEMENTS[5] + STATEMENTS[9], "b.md": "# B\n", "test_a.py": "x = 1\n"}
DESK = context_of(FILES, "a.py", "b.md")
modules = st.lists(st.sampled_from(STATEMENTS), max_size=5).map("".join)
noise = st.lists(st.sampled_from(STATEMENTS + MARKUP) | st.text(max_size=4), max_size=12).map("".join)
actions = st.dictionaries(
    st.sampled_from(["action", "path", "content", "search", "replacement", "name", "argument", "arguments"]),
    st.sampled_from(["write", "replace", "delete", "read", "a.py", "", None, 1, [], {}]) | noise,
)


@QUICK
@given(noise | noise.map(fenced) | actions.map(json.dumps), st.sampled_from(["text", "json"]))
def test_any_reply_is_refused_or_leaves_sound_permitted_files(text, protocol):
    result = outcome(text, DESK, protocol)
    if not isinstance(result, Refusal):
        assert result.keys() <= {"a.py", "b.md"}
        assert syntax_error(shown("a.py", result.get("a.py") or b"")) is None


@QUICK
@given(modules, modules)
def test_a_partial_write_keeps_what_it_does_not_name(text, body):
    kept = b"def kept( ):\r\n  return 1  # caf\xc3\xa9\r\n"
    original = text.encode() + kept
    result = apply_edits([Write("a.py", body)], context_of({"a.py": original}))
    if result and not isinstance(result, Refusal):
        assert kept in result["a.py"]
        assert result["a.py"].count(b"unchanged") == original.count(b"unchanged")


@QUICK
@given(*[st.lists(st.sampled_from([b"a\n", b"a\r\n", b"\xe9\n", b"\xff\r\n", b"\x0c\n", b" \n"]))] * 2)
def test_no_byte_changes_outside_the_search_text(above, below):
    original = b"".join([*above, b"x old y\n", *below])
    changed = apply_edits([Replace("a.txt", "old", "new")], context_of({"a.txt": original}))["a.txt"]
    assert changed in (original.replace(b"old y\n", b"new y" + ending) for ending in (b"\n", b"\r\n"))


@QUICK
@given(modules, modules, modules)
def test_a_merge_that_succeeds_has_both_sides(base, ours, theirs):
    mine, yours = "def mine():\n    pass\n", "def yours():\n    pass\n"
    merged = merge_file("a.py", *map(str.encode, (base, base + mine + ours, base + yours + theirs)))
    assert merged is None or (mine.encode() in merged and yours.encode() in merged)
