import pytest

from hornet_pipeline.edits.actions import Delete, Replace, Write
from hornet_pipeline.edits.changes import apply_edits
from hornet_pipeline.edits.replies import reminder
from hornet_pipeline.errors import Refusal
from support.edit_contexts import context_of

TEXT = "one = 1\nif one:  \n    two = 2\n    print(two)\nmax_one = 1\n"
DESK = context_of(
    {"a.py": TEXT, "a.txt": "x\ny\nx\nx\n", "a.png": b"\0", "big.txt": "x\n"}, "*", excerpted=["big.txt"]
)


@pytest.mark.parametrize(
    ("search", "replacement", "old", "new"),
    [
        ("one = 1\n", "one = 3\n", "one = 1\nif", "one = 3\nif"),
        ("print(\n", "repr(\n", "print(", "repr("),
        ("print(two)", "two += 1\n    print(two)", "    print", "    two += 1\n    print"),
        ("print(two)\n", "two += 1\nprint(two)\n", "    print", "    two += 1\n    print"),
        ("if one:\n    two = 2 \n", "if one:\n    two = 3\n", "two = 2", "two = 3"),
        ("\n    print(two)\n\n", "", "    print(two)\n", ""),
    ],
)
def test_search_matches_once(search, replacement, old, new):
    assert apply_edits([Replace("a.py", search, replacement)], DESK) == {
        "a.py": TEXT.replace(old, new).encode()
    }


def test_several_matches_are_refused_with_their_lines():
    assert "at lines 1, 3, 4." in reminder(apply_edits([Replace("a.txt", "x\n", "z\n")], DESK), "text")
    assert apply_edits([Replace("a.py", "two", "z")], DESK).facts["lines"] == [3, 4]


@pytest.mark.parametrize(
    ("edit", "kind"),
    [
        (Replace("a.py", "three\n", ""), "no_match"),
        (Replace("a.py", "", "x = 1\n"), "empty_search"),
        (Replace("b.py", "x", "y"), "no_file"),
        (Replace("a.py", "one = 1\n", "return 1\n"), "syntax"),
        (Replace("a.py", "one = 1\n", "# ... existing code ...\n"), "elision"),
        (Delete("b.py"), "no_file"),
        (Delete("a.py", "f"), "no_definition"),
        (Delete("a.txt", "f"), "no_definition"),
        (Write("a.png", "x"), "binary"),
        (Write("a.txt", "\n"), "empty"),
        (Write("a.txt", "\0"), "unstorable"),
        (Write("a.txt", "\ud800"), "unstorable"),
        (Write("big.txt", "y\n"), "excerpted"),
        (Write("../a.txt", "y\n"), "not_permitted"),
        (Write("a.txt/b", "y\n"), "not_permitted"),
        (Write("b.py", "x = '\0'\n"), "syntax"),
        (Write("b.py", "x = " + "(" * 5000 + ")" * 5000), "syntax"),
        (Write("b.py", "x = " + "-" * 50_000 + "1"), "syntax"),
        (Write("b.py", "x = 1" + " + 1" * 50_000), "syntax"),
    ],
)
def test_one_bad_edit_refuses_them_all(edit, kind):
    refusal = apply_edits([Replace("a.txt", "y\n", "z\n"), edit], DESK)
    assert refusal.kind == kind
    for protocol in ("text", "json"):
        line = reminder(refusal, protocol)
        assert edit.path in line and len(line) < 300


def test_only_real_changes_come_back():
    edits = [
        Replace("new.txt", "", "a\n"),
        Write("a.py", TEXT),
        Delete("a.png"),
        Write("b", "b"),
        Delete("b"),
    ]
    assert apply_edits(edits, DESK) == {"new.txt": b"a\n", "a.png": None}
    assert "as it was" in reminder(Refusal("unchanged"), "text")


def test_syntax_is_judged_at_the_end_and_against_the_original():
    steps = [Replace("a.py", "print(two)", "print([two)"), Replace("a.py", "two)", "two], '\\d', 1 is 1)")]
    assert b"print([two], " in apply_edits(steps, DESK)["a.py"]
    assert apply_edits(steps[:1], DESK).facts["line"] == 4
    old_style = context_of({"a.py": "print 1\n"})
    assert apply_edits([Write("a.py", "print 2\n")], old_style) == {"a.py": b"print 2\n"}


@pytest.mark.parametrize(
    "original",
    [
        b"def f():\r\n    return 1\r\n",
        b"\xef\xbb\xbfdef f():\n    return 1",
        b"# coding: latin-1\nA = '\xe9'\r\n\x0c\ndef f():\n    return 1\n",
        b"# caf\xe9\r\rdef f():\r    return 1\r",
    ],
)
@pytest.mark.parametrize(
    "edit", [Write("a.py", "def f():\n    return 2\n"), Replace("a.py", "return 1", "return 2")]
)
def test_only_the_meant_bytes_differ(original, edit):
    assert apply_edits([edit], context_of({"a.py": original})) == {
        "a.py": original.replace(b"return 1", b"return 2")
    }


@pytest.mark.parametrize(
    ("path", "comment"),
    [
        ("a.js", "// ... rest of the code ..."),
        ("a.js", "  // ..."),
        ("a.css", "/* existing styles remain the same */"),
        ("a.html", "<!-- The rest of the file is unchanged -->"),
        ("a.yaml", "# other settings unchanged"),
        ("a.md", "(rest of the document unchanged)"),
        ("a.md", "... existing content ..."),
    ],
)
def test_elision_in_another_language(path, comment):
    assert apply_edits([Write(path, f"b\n{comment}\n")], context_of({path: "a\nc\n"})).kind == "elision"
    assert path in apply_edits([Write(path, f"b\n{comment}\n")], context_of({path: f"a\n{comment}\n"}))


@pytest.mark.parametrize(
    "line",
    [
        "// leave the input unchanged",
        "// used by the rest of the code",
        "# Other functions",
        "...",
        "[...rest]",
    ],
)
def test_ordinary_lines_are_not_elisions(line):
    assert apply_edits([Write("a.lua", f"a\n{line}")], context_of({"a.lua": "a\n"})) == {
        "a.lua": f"a\n{line}\n".encode()
    }
