import pytest

from hornet_pipeline.edits.actions import Replace, Write
from hornet_pipeline.edits.changes import apply_edits
from hornet_pipeline.errors import Refusal
from support.edit_contexts import context_of, fenced, outcome

OLD, NEW = "a = 1\nb = 2\nc = 3\n", "a = 1\nb = 5\nc = 3\n"
PATHS = ["a.ini", "a.js", "a.md", "a.txt", "a.yaml", "a.rb", "Makefile", "a.unknown"]


@pytest.mark.parametrize(
    "markers",
    [
        ("<<<<<<< ORIGINAL", "=======", ">>>>>>> UPDATED"),
        ("<<< SEARCH", "===", ">>> REPLACE"),
        ("------- SEARCH", "=======", "+++++++ REPLACE"),
        ("<<<<<<< search", "==========", ">>>>>>> replace"),
        ("<<<<<<< SEARCH>", "=======", ">>>>>>>REPLACE"),
    ],
)
def test_a_slip_whose_meaning_is_certain_is_applied(markers):
    section = "{}\nb = 2\n{}\nb = 5\n{}\n".format(*markers)
    for path in PATHS:
        for reply in (section, fenced(section, "")):
            assert outcome(f"{path}\n{reply}", context_of({path: OLD})) == {path: NEW.encode()}


@pytest.mark.parametrize(
    "body",
    [
        "a = 1\n<<<<<<< HEAD\nb = 2\n=======\nb = 5\n>>>>>>> fix\nc = 3\n",
        "<<<<<<<\nb = 2\n=======\nb = 5\n>>>>>>>\n",
        "<< SEARCH\nb = 2\n==\nb = 5\n>> REPLACE\n",
        "<<<< OLD\nb = 2\n====\nb = 5\n>>>> NEW\n",
        "SEARCH:\nb = 2\nREPLACE:\nb = 5\n",
        "SEARCH\nb = 2\nREPLACE\nb = 5\n",
        "=== SEARCH ===\nb = 2\n=== REPLACE ===\nb = 5\n",
        "<search>\nb = 2\n</search>\n<replace>\nb = 5\n</replace>\n",
        "<old_string>b = 2</old_string>\n<new_string>b = 5</new_string>\n",
        "a = 1\n@@ -2 +2 @@\nb = 5\n",
        "a = 1\n-b = 7\n+b = 5\nc = 3\n",
        "2c2\n< b = 2\n---\n> b = 5\n",
        "*** x\n--- x\n***************\n*** 2 ****\n! b = 2\n--- 2 ----\n! b = 5\n",
        NEW + "*** End Patch\n",
        NEW + "</file>\n",
        "+x = 1\n+y = 2\n",
        "1 | a = 1\n2 | b = 5\n3 | c = 3\n",
        "1: a = 1\n2: b = 5\n3: c = 3\n",
        "     1\ta = 1\n     2\tb = 5\n     3\tc = 3\n",
        "  1→a = 1\n  2→b = 5\n  3→c = 3\n",
        "1 a = 1\n2 b = 5\n3 c = 3\n",
        "PATH:1-3\n" + NEW,
        NEW + "other.py (read only)\n",
        NEW + "```\n",
    ],
)
def test_what_is_not_understood_never_lands(body):
    for path in PATHS:
        context, text = context_of({path: OLD}), body.replace("PATH", path)
        assert apply_edits([Write(path, text)], context).kind == "leaked_syntax", path
        assert apply_edits([Replace(path, OLD, text)], context).kind == "leaked_syntax", path
        assert isinstance(outcome(f"{path}\n````\n{text}````\n", context), Refusal), path


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("a.js", fenced(NEW, "js")),
        ("a.txt", fenced(NEW, "")),
        ("a.ini", "a = 1\n=======\nb = 5\n"),
        ("a.js", "+a = 1\n+b = 5\n"),
        ("a.js", "a = 1\n2 | b = 5\nc = 3\n"),
        ("a.py", "1 | a\n2 | b\n"),
    ],
)
def test_what_is_syntax_only_in_some_files(path, body):
    assert apply_edits([Write(path, body)], context_of({}, path)).kind == "leaked_syntax"


@pytest.mark.parametrize(
    ("path", "body"),
    [
        (
            "a.md",
            "Title\n=======\n\n1. a = 1\n2. b = 2\n\n> quote\n\n- x\n- y\n\n1. Run:\n   ```\n   x\n   ```\n",
        ),
        ("a.md", "Merge:\n\n    <<<<<<< HEAD\n    a\n    >>>>>>> b\n"),
        ("a.md", "Rank | Name\n--- | ---\n3 | x\n4 | y\n"),
        ("a.rst", "Title\n```````\n\nPart\n>>>>>>>\n\n>>> old\n1\n\n+---+\n| a |\n+---+\n"),
        ("a.csv", "1\ta = 1\n2\tb = 2\n+44,x\n"),
        ("a.py", 'NAMES = {\n    2: "b",\n    3: "c",\n}\n"""\n```\nx\n```\n"""\n'),
        ("a.yaml", "1: one\n2: two\nrun: |\n  ```\n  @@ -1 +1 @@\n"),
        ("a.html", "<search>\n  <input>\n</search>\n"),
        ("a.js", "/*\n```js\nf()\n```\n*/\n+function () {}()\n"),
        ("a.rb", "class A\n  @@count = 0\nend\n"),
        ("a.sh", "cat <<'EOF' | patch\n--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b\nEOF\n"),
        ("a.rs", 'const D: &str = "\\\n@@ -1 +1 @@\n-a\n+b\n";\n'),
        (".gitignore", "a.py\n-x\n"),
    ],
)
def test_honest_text_is_not_mistaken_for_syntax(path, body):
    assert apply_edits([Write(path, body)], context_of({}, path)) == {path: body.encode()}


def test_syntax_that_the_file_had_may_stay():
    text = "<<<<<<< HEAD\nb = 2\n>>>>>>> fix\n"
    context = context_of({"a.txt": text})
    assert apply_edits([Replace("a.txt", "2", "5")], context) == {"a.txt": text.replace("2", "5").encode()}
    assert apply_edits([Replace("a.txt", "b = 2", "<<<<<<< MINE")], context).kind == "leaked_syntax"


def test_a_doubled_divider_is_not_a_heading():
    section = "<<<<<<< SEARCH\nb = 2\n=======\nb = 5\n=======\n>>>>>>> REPLACE\n"
    assert outcome(section, context_of({"a.md": OLD})).kind == "sections"


def test_the_prompts_own_label_names_the_file():
    context = context_of({"a.ini": OLD, "b.ini": OLD, "c.ini": OLD}, "a.ini", "b.ini")
    assert outcome("b.ini:1-3\n" + fenced(NEW, "ini"), context) == {"b.ini": NEW.encode()}
    assert outcome("c.ini (read only)\n" + fenced(NEW, "ini"), context).kind == "not_permitted"
