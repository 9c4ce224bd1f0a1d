import difflib
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hornet_pipeline.edits.actions import Replace
from hornet_pipeline.edits.replies import read_reply
from hornet_pipeline.errors import Refusal
from hornet_pipeline.model.exchange import Reply, ToolCall
from support.edit_contexts import context_of, fenced, outcome
from support.verdicts import judged, stored

INI = "[web]\nport = 80\n\nhost = a\n[db]\nname = x\n"
FIXED = {"a.ini": INI.replace("80", "8080").encode()}
ONE = context_of({"a.ini": INI})
MANY = context_of({"a.ini": INI, "b.txt": "one\ntwo\n", "c.py": "x = 1\n"}, "a.ini", "b.txt", "c.py", "*")
BODY = " [web]\n-port = 80\n+port = 8080\n \n host = a\n"
HEAD = "--- a/a.ini\n+++ b/a.ini\n"
DIFF = f"{HEAD}@@ -1,4 +1,4 @@\n{BODY}"
GIT = f"diff --git a/a.ini b/a.ini\nindex 83db48f..bf269f4 100644\n{DIFF}"


def envelope(body):
    return f"*** Begin Patch\n{body}*** End Patch\n"


PATCH = envelope(f"*** Update File: a.ini\n@@\n{BODY}")
DIFFS = [
    DIFF,
    GIT,
    f"From 83db48f0 Mon Sep 17 2001\nSubject: Fix\n\n---\n a.ini | 2 +-\n\n{GIT}-- \n2.39\n",
    f"--- a.ini.orig\t2024-01-01 10:00\n+++ a.ini\t2024-01-02 10:00\n@@ -1,4 +1,4 @@\n{BODY}",
    f"--- a.ini (original)\n+++ a.ini (fixed)\n{BODY}",
    f"--- old\n+++ new\n@@ -1,4 +1,4 @@\n{BODY}",
    f"{HEAD}@@ -70,1 +90,12 @@ [nowhere]\n{BODY}",
    f"{HEAD}@@ ... @@\n{BODY}",
    f"{HEAD}@@ -x,y +x,y @@\n{BODY}",
    f"@@\n{BODY}",
    DIFF.replace("\n \n", "\n\n"),
    DIFF.replace(" [web]", "[web]"),
    f"{HEAD}@@ -2 +2 @@\n- port = 80\n+ port = 8080\n",
    f"{HEAD}@@ -2 +2 @@\n-port = 80\n\\ No newline at end of file\n+port = 8080\n",
    PATCH,
    PATCH.replace("@@\n", ""),
    PATCH.replace("@@\n", "@@ [web]\n"),
    f"apply_patch <<'EOF'\n{PATCH}EOF\n",
    f"cd app\ngit apply <<EOF\n{GIT}EOF\n",
]


@pytest.mark.parametrize("diff", DIFFS)
def test_a_diff_is_applied_under_any_tag_and_label(diff):
    for context in (ONE, MANY):
        for label in ("", "a.ini\n", "Here is the fix:\n", "fix.patch\n" * (context is ONE)):
            for tag in ("", "diff", "ini", "bash"):
                assert outcome(label + fenced(diff, tag) + "- Changed the port.\n", context) == FIXED


@pytest.mark.parametrize("diff", [diff for diff in DIFFS if not diff.startswith("From")])
def test_a_diff_needs_no_fence_and_travels_in_any_protocol(diff):
    for reply in (diff, f"The fix:\n\n{diff}\nIt changes:\n- the port\n", f"a.ini\n{diff}Done.\n"):
        assert outcome(reply, MANY) == FIXED
    for content in (diff, fenced(diff, "diff")):
        write = json.dumps({"action": "write", "path": "a.ini", "content": content})
        assert outcome(write, MANY, "json") == FIXED
    for arguments in (json.dumps({"input": diff}), json.dumps({"patch": diff}), diff):
        assert outcome("", MANY, "native", calls=(ToolCall("apply_patch", arguments),)) == FIXED


@pytest.mark.parametrize("body", [BODY, "-port = 80\n+port = 8080\n", "[web]\n-port = 80\n+port = 8080\n"])
def test_signed_lines_without_a_header(body):
    for tag in ("", "diff", "ini"):
        for reply in (fenced(body, tag), "a.ini\n" + fenced(body, tag), fenced("# a.ini\n" + body, tag)):
            assert outcome(reply, MANY) == FIXED
    assert outcome("a.ini\n" + BODY, MANY) == FIXED


def test_signed_lines_that_match_nothing_are_not_the_file():
    assert outcome("a.ini\n" + fenced(" [web]\n-port = 70\n", ""), MANY).kind == "no_hunk_match"


def test_a_hunk_becomes_a_replacement_of_the_text_that_it_quotes():
    old = "[web]\nport = 80\n\nhost = a\n"
    expected = Replace("a.ini", old, old.replace("80", "8080"))
    assert read_reply(Reply(DIFF, "stop"), "text", ONE) == (expected,)


@pytest.mark.parametrize(
    "diff",
    [
        GIT
        + 'diff --git "a/d/\\303\\251.md" "b/d/\\303\\251.md"\nnew file mode 100644\n--- /dev/null\n'
        + '+++ "b/d/\\303\\251.md"\n@@ -0,0 +1,9 @@\n+# N\n+\n+```\n+x\n+```\n'
        + "diff --git a/c.py b/c.py\ndeleted file mode 100644\n--- a/c.py\n+++ /dev/null\n@@ -1 +0,0 @@\n-x = 1\n"
        + "diff --git a/b.txt b/e/b.txt\nsimilarity index 50%\nrename from b.txt\nrename to e/b.txt\n"
        + "--- a/b.txt\n+++ b/e/b.txt\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n",
        envelope(
            f"*** Update File: a.ini\n{BODY}*** Add File: d/é.md\n+# N\n\n+```\n+x\n+```\n*** Delete File: c.py\n"
            "*** Update File: b.txt\n*** Move to: e/b.txt\n@@\n-two\n+2\n*** End of File\n"
        ),
    ],
)
def test_files_are_changed_made_deleted_and_moved(diff):
    others = {"d/é.md": b"# N\n\n```\nx\n```\n", "c.py": None, "b.txt": None, "e/b.txt": b"one\n2\n"}
    assert outcome(diff, MANY) == outcome(fenced(diff, "diff"), MANY) == FIXED | others


TWINS = "def a():\n    x = 0\n    return 1\n\n\ndef b():\n    x = 0\n    return 1\n"
TWO = "-    return 1\n+    return 2\n"
THREE = TWO.replace("2", "3")


@pytest.mark.parametrize(
    ("hunks", "results"),
    [
        (f"@@ -8 +8 @@\n{TWO}", "12"),
        (f"@@ -9 +9 @@\n{TWO}", "12"),
        (f"@@ -3 +3 @@\n{TWO}", "21"),
        (f"@@ def a():\n{TWO}", "21"),
        (f"@@ -3 +3 @@ def b():\n{TWO}", "12"),
        (f"@@\n{TWO}*** End of File\n", "12"),
        (f"@@\n{TWO}@@\n{THREE}", "23"),
        (f"@@ def b\n{TWO}@@ def a\n{THREE}", "32"),
        (f"@@ -1,3 +1,3 @@\n def b():\n     x = 0\n{TWO}", "12"),
        (f"@@\ndef b():\n    x = 0\n{TWO}", "12"),
        ("@@\n def b():\n x = 0\n-return 1\n+return 2\n", "12"),
    ],
)
def test_context_decides_and_other_clues_break_ties(hunks, results):
    expected = TWINS.replace("return 1", "return {}").format(*results)
    assert outcome(fenced(hunks, "diff"), context_of({"a.py": TWINS})) == {"a.py": expected.encode()}


@pytest.mark.parametrize(
    ("diff", "kind"),
    [
        (f"@@\n{TWO}", "many_matches"),
        (f"@@ -70 +70 @@\n{TWO}", "many_matches"),
        (f"@@ -5 +5 @@\n{TWO}", "many_matches"),
        ("@@\n def a():\n-    y = 0\n+    y = 1\n", "no_hunk_match"),
        ("@@\n+y = 1\n", "no_context"),
        ("@@ -0,0 +1 @@\n+y = 1\n", "no_context"),
        ("@@\n def a():\n", "empty_diff"),
        ("@@\n-def a():\n+def c():\n@@\n-def a():\n+def d():\n", "overlap"),
        ("@@ -1,3 +1,3 @@\n def a():\n-    x = 0\n", "cut_diff"),
        (f"*** Begin Patch\n*** Update File: a.py\n@@ def a\n{TWO}", "cut_diff"),
        ("diff --git a/a.py b/a.py\nold mode 100644\nnew mode 100755\n", "bad_diff"),
        ("diff --git a/a.py b/b.py\nrename from a.py\nrename to b.py\n", "exists"),
        (f"--- a/../a.py\n+++ b/../a.py\n@@\n{TWO}", "not_permitted"),
        (f"--- a/test_a.py\n+++ b/test_a.py\n@@ -3 +3 @@\n{TWO}", "not_permitted"),
        (envelope("*** Delete File: test_a.py\n"), "not_permitted"),
        (envelope("*** Update File: a.py\n*** Move to: /tmp/a.py\n"), "not_permitted"),
        ("@@\n-a\n+b\n" * 600, "too_big"),
    ],
    ids=lambda value: value[:30],
)
def test_a_diff_that_is_not_certain_is_refused(diff, kind):
    context = context_of({"a.py": TWINS, "b.py": "", "test_a.py": TWINS}, "a.py", "b.py")
    assert outcome("a.py\n" + fenced(diff, "diff"), context).kind == kind


def test_fences_and_markers_in_a_diffs_context_are_context():
    text = "# A\n```\n<<<<<<< SEARCH\n```\nold\n"
    diff = "@@ -1,5 +1,5 @@\n # A\n ```\n <<<<<<< SEARCH\n ```\n-old\n+new\n"
    assert outcome(fenced(diff, "diff"), context_of({"a.md": text})) == {
        "a.md": text.replace("old", "new").encode()
    }


def test_a_diff_beside_the_whole_file_only_illustrates_it():
    whole = "a.ini\n" + fenced(FIXED["a.ini"].decode(), "ini")
    assert outcome(whole + "What changed:\n" + fenced(DIFF, "diff"), MANY) == FIXED


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("fix.patch", GIT),
        ("patches/one.diff", PATCH),
        ("tests/fixtures/sample.txt", DIFF),
        ("guide.md", "# Guide\n\n" + fenced(GIT, "diff") + fenced(PATCH, "")),
        ("guide.md", "# Guide\n\n" + fenced("<<<<<<< SEARCH\na\n=======\nb\n>>>>>>> REPLACE\n", "")),
        ("test_d.py", f'SAMPLE = """\\\n{GIT}"""\n'),
        ("d.test.js", f"const sample = `\n{GIT}`;\n"),
        ("bin/fix.sh", f"git apply <<EOF\n{GIT}EOF\n"),
        ("b.txt", "- one\n- two\n"),
        ("list.yaml", "- a\n- b\n"),
    ],
)
def test_a_file_may_hold_a_diff(path, body):
    context = context_of({"a.ini": INI, "b.txt": "one\ntwo\n"}, "a.ini", path)
    write = json.dumps({"action": "write", "path": path, "content": body})
    assert outcome(f"{path}\n````\n{body}````\n", context) == {path: body.encode()}
    assert outcome(write, context, "json") == {path: body.encode()}


LINES = st.lists(st.sampled_from(["a", "b", "  a", "", "}", "-- c", "- d"]), min_size=1, max_size=14)


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(LINES, LINES, st.sampled_from([0, 1, 3]))
def test_a_correct_diff_gives_its_file_or_is_refused(old, new, width):
    old, new = ["top", *old], ["top", *new]
    diff = "\n".join(difflib.unified_diff(old, new, "a/a.txt", "b/a.txt", n=width, lineterm=""))
    result = outcome(fenced(diff + "\n", "diff"), context_of({"a.txt": "\n".join(old) + "\n"}))
    if old != new and not isinstance(result, Refusal):
        assert result == {"a.txt": ("\n".join(new) + "\n").encode()}


def test_through_the_command_line_syntax_never_lands_and_a_diff_does(project):
    project.write({"a.ini": INI})
    check = {"file": "a.ini", "contains": "8080"}
    project.manifest(goal="Use port 8080.", files=["a.ini"], checks=[check], suite="none")
    conflict = "<<<<<<< HEAD\nport = 80\n=======\nport = 8080\n>>>>>>> fix\n"
    judged(
        project,
        ("a.ini\n" + fenced(INI.replace("port = 80\n", conflict), "ini"), "leaked_syntax"),
        ("a.ini\n" + fenced(PATCH, ""), "passed"),
    )
    assert stored(project, "tree")["a.ini"] == FIXED["a.ini"]
