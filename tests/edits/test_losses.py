"""Nothing goes that neither the goal nor the reply asked to remove, and what parsed still parses."""

import dataclasses
import json

import pytest

from hornet_pipeline.checks.losses import Losses, described
from hornet_pipeline.edits.actions import Delete, Replace, Write
from hornet_pipeline.edits.changes import apply_edits
from hornet_pipeline.edits.replies import reminder
from hornet_pipeline.errors import Refusal
from hornet_pipeline.languages.losses import FileChange
from support.edit_contexts import context_of, fenced
from support.intents import intent_of
from support.verdicts import judged, replace, stored

OTHER = "def other(n):\n    n += 1\n    return n * 7\n"
DOUBLE = "def double(n):\n    return n + 2\n"
PY = f"{DOUBLE}\n\n{OTHER}"
JS = "function a() {\n  return 1;\n}\n\nfunction b() {\n  return 2;\n}\n\nmodule.exports = { a, b };\n"
README = "# Tool\n\n" + "".join(f"## Part {n}\n\nAbout thing{n}, at length.\n\n" for n in range(20))
NOTES = "".join(f"Line {n} of the notes.\n" for n in range(700))
NOTEBOOK = json.dumps({"cells": [{"source": ["x = 1"]}, {"source": ["y = 2"]}]}, indent=1) + "\n"
APP = """PORT = 111
register('admin')
register('guest')
LIMITS = {
    'users': 5,
    'files': 7,
    'bytes': 9,
}


@cached
def load(name):
    check(name)
    return read(name) + suffix
"""
GUIDE = (
    "# Guide\n\nThe port is 111.\n\nNever run as root. See [why].\n\n- Start it.\n- Wait.\n\n[why]: x.md\n"
)
FILES = {
    "m.py": PY,
    "pkg/__init__.py": "from .m import a, b\n\n__all__ = ['a', 'b']\n",
    "m.js": JS,
    "m.go": "package m\n\nfunc A() int {\n\treturn 1\n}\n",
    "README.md": README,
    "app.py": APP,
    "guide.md": GUIDE,
    "Dockerfile": "FROM base:111\nUSER app\nCMD serve --quiet\n",
    "a.jsonl": '{"a": 1}\n{"a": 2}\n',
    "a.rst": "One\n===\n\nFirst.\n\nTwo\n===\n\nSecond.\n",
    "notes.txt": NOTES,
    "needs.txt": "click\nrich\nhttpx\n",
    "umd.js": "(function () {\nfunction a() {\nreturn 1;\n}\nfunction b() {\nreturn 2;\n}\n})();\n",
    "a.json": '{"name": "x", "deep": {"port": 1, "host": "h"}, "list": [1, 2]}\n',
    "commented.json": '{\n  // why\n  "a": 1,\n}\n',
    "a.yaml": "a: !Ref x\nb:\n  c: 1\n  d: 2\n",
    "a.toml": "[a]\nb = 1\nc = 2\n",
    "a.ini": "[a]\nb = 1\nc = 2\n",
    "a.xml": "<a>\n<b name='x'/>\n<b name='y'/>\n</a>\n",
    "a.ipynb": NOTEBOOK,
    "a.css": "a { color: red; }\n.b { margin: 0; }\n",
    "a.sh": "f() {\n  echo 1\n}\ng() {\n  echo 2\n}\n",
    "Makefile": "a:\n\techo 1\nb:\n\techo 2\n",
}


@pytest.fixture
def removals(tree_of):
    def unasked(files, goal):
        before = tree_of({file.path: file.old for file in files if file.old})
        after = tree_of({file.path: file.new for file in files if file.new})
        intent = intent_of(goal, {file.path: file.old for file in files if file.old})
        return (deed for _, deed in described(Losses(before, after).unasked(intent)))

    return unasked


def applied(*edits, goal=""):
    return apply_edits(edits, context_of(FILES, "*", goal=goal))


def edited(path, old, new):
    assert old in FILES[path]
    return Write(path, FILES[path].replace(old, new))


@pytest.mark.parametrize(
    ("edit", "named"),
    [
        (edited("m.py", "n += 1\n    return n * 7", "# As it was\n    pass"), "other"),
        (edited("m.py", "n += 1\n    return n * 7", "raise NotImplementedError"), "other"),
        (edited("m.py", "n += 1\n    return n * 7", "return 0  # TODO"), "other"),
        (edited("m.py", "    return n * 7\n", ""), "other"),
        (Replace("m.py", "def other(n):\n", "def triple(n):\n    return 3 * n\n"), "other"),
        (Replace("m.py", "    return n + 2\n", "    pass\n"), "double"),
        (Write("pkg/__init__.py", "from .m import a\n\n__all__ = ['a']\n"), "b"),
        (edited("m.js", "return 2;", "// Later"), "b"),
        (edited("m.js", "return 2;", "throw new Error('not implemented');"), "b"),
        (edited("m.js", "{ a, b }", "{ a }"), "b"),
        (Replace("m.js", "function b() {", "function c() {"), "b"),
        (edited("m.go", "return 1", 'panic("TODO")'), "A"),
        (Write("README.md", "## New\n\nWords.\n"), "Part 0"),
        (edited("README.md", "## Part 3\n\nAbout thing3, at length.\n\n", ""), "Part 3"),
        (edited("README.md", "About thing3, at length.", "TODO"), "Part 3"),
        (edited("a.rst", "One\n===\n\nFirst.\n\n", ""), "One"),
        (Write("notes.txt", NOTES[:4000]), "Line 17"),
        (Write("needs.txt", "flask\n"), "click"),
        (edited("needs.txt", "rich\n", ""), "rich"),
        (Replace("umd.js", "function a() {", "function c() {"), "a"),
        (Write("notes.txt", "One more line.\n"), "Line 0"),
        (Write("notes.txt", NOTES[:220] + NOTES[2290:]), "Line 10"),
        (edited("a.json", '"port": 1, ', ""), "deep.port"),
        (edited("a.json", "[1, 2]", "[1]"), "list[2]"),
        (edited("a.yaml", "  c: 1\n", ""), "b.c"),
        (edited("a.toml", "b = 1\n", ""), "a.b"),
        (edited("a.ini", "b = 1\n", ""), "a.b"),
        (edited("a.xml", "<b name='x'/>\n", ""), "b x"),
        (Write("a.ipynb", '{"cells": [{"source": ["x = 1"]}]}\n'), "y = 2"),
        (Write("a.css", ".b { margin: 1px; }\n"), "a"),
        (Write("a.sh", "g() {\n  echo 3\n}\n"), "f"),
        (Write("Makefile", "b:\n\techo 3\n"), "a"),
    ],
)
def test_a_loss_is_refused_by_name(edit, named):
    refusal = applied(edit)
    assert refusal.kind == "lost" and named in refusal.facts["names"][0]
    assert named in reminder(refusal, "text") and edit.path in reminder(refusal, "json")


@pytest.mark.parametrize(
    "edits",
    [
        [Replace("m.py", OTHER, "")],
        [Delete("m.py", "other")],
        [Delete("m.js")],
        [Delete("m.js", "b"), Replace("m.js", "{ a, b }", "{ a }")],
        [Replace("a.toml", "b = 1\n", "")],
        [edited("README.md", "## Part 3\n", "## The third\n")],
        [edited("README.md", "About thing3, at length.", "Quite other words.")],
        [edited("a.toml", "b = 1\nc = 2", "c = 2\nb = 1")],
        [Write("notes.txt", NOTES[:2290]), Write("more.txt", NOTES[2290:])],
        [edited("commented.json", "1", "2")],
        [Write("tsconfig.json", FILES["commented.json"])],
        [Write("tests/data/cut.json", "{")],
        [Write("tests/fixtures/cut.js", "function (")],
        [Write("m.c", "API int WINAPI f(void) { FOR_EACH(x) { g(); } }\n")],
    ],
)
def test_honest_changes_land(edits):
    assert not isinstance(applied(*edits), Refusal)


def retyped(path, old, new):
    """With the change that the goal asks for, and this one."""
    return Write(path, edited(path, old, new).body.replace("111", "222"))


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("app.py", "register('admin')\n", ""),
        ("app.py", "    'files': 7,\n", ""),
        ("app.py", "    'users': 5,\n    'files': 7,\n    'bytes': 9,\n", "    'pages': 1,\n"),
        ("app.py", "@cached\n", ""),
        ("app.py", "    check(name)\n", ""),
        ("app.py", "    check(name)\n    return read(name) + suffix", "    return []"),
        ("app.py", "    check(name)\n    return read(name)", "    # (same checks)\n    return fetch(name)"),
        ("app.py", " + suffix", ""),
        ("app.py", "suffix", "suf"),
        ("guide.md", "- Start it.\n", ""),
        ("guide.md", "Never run as root. See [why].\n\n", ""),
        ("guide.md", "[why]: x.md\n", ""),
        ("Dockerfile", "USER app\n", ""),
        ("Dockerfile", " --quiet", ""),
    ],
)
def test_a_line_that_goes_while_the_file_is_retyped_is_a_loss(path, old, new):
    assert applied(retyped(path, old, new), goal="Change the port.").kind == "lost"


@pytest.mark.parametrize(
    ("goal", "edit"),
    [
        ("Fix the crash.", edited("app.py", "    check(name)\n", "")),
        ("Fix the crash.", edited("app.py", " + suffix", "")),
        ("Update it.", retyped("guide.md", "- Start it.\n- Wait.", "* The rest is the same.")),
        ("Fix the crash.", edited("app.py", "    check(name)\n    return read", "    return read_checked")),
        ("Change the port, and remove the check.", retyped("app.py", "    check(name)\n", "")),
        ("Change the port, and drop admin.", retyped("app.py", "register('admin')\n", "")),
        (
            "Update it.",
            retyped(
                "guide.md", " See [why].\n\n- Start it.\n- Wait.\n\n[why]: x.md", "\n\n- Start it.\n- Wait."
            ),
        ),
    ],
)
def test_but_not_if_it_is_the_change_or_belongs_to_it(goal, edit):
    assert applied(edit, goal=goal) == {edit.path: edit.body.encode()}


@pytest.mark.parametrize("path", ["app.py", "guide.md", "notes.txt"])
def test_a_moved_file_keeps_its_bytes_and_may_lose_nothing(path):
    text = FILES[path]
    data = text.replace("\n", "\r\n").encode()
    context = context_of({path: data}, "*", goal=f"Move {path} to lib/.")
    moved = apply_edits([Write(f"lib/{path}", text), Delete(path)], context)
    assert moved == {f"lib/{path}": data, path: None}
    start = text[: text.index("\n", 20) + 1]
    assert apply_edits([Write(f"lib/{path}", start), Delete(path)], context).kind == "lost"


def test_a_test_may_be_renamed():
    old = "def test_a():\n    assert f(1)\n\n\ndef test_b():\n    assert f(2)\n"
    for edit in (
        Replace("test_m.py", "test_a", "test_one"),
        Write("test_m.py", "import m\n" + old.replace("_a", "_one")),
    ):
        assert b"test_a" not in apply_edits([edit], context_of({"test_m.py": old}))["test_m.py"]


@pytest.mark.parametrize(
    ("goal", "goes"),
    [
        ("Remove other.", True),
        ("Fix double, and delete the unused `other()` function from m.py", True),
        ("other is no longer needed, so drop it.", True),
        ("other should be removed", True),
        ("Remove dead code.", False),
        ("Fix double and other.", False),
        ("Remove the off-by-one in other.", False),
        ("Remove the bug and document other", False),
        ("Fix double. Do not remove other.", False),
        ("Remove unused imports.", False),
        ("Rewrite m.py to be faster.", False),
    ],
)
def test_an_omitted_function_goes_only_if_the_goal_asks(goal, goes, removals):
    result = applied(Write("m.py", DOUBLE), goal=goal)
    assert result == ({"m.py": DOUBLE.encode()} if goes else {})
    assert bool(list(removals([FileChange("m.py", PY, DOUBLE)], goal))) != goes


@pytest.mark.parametrize(
    ("goal", "edit"),
    [
        ("Rewrite the README.", Write("README.md", "# New\n\nWords.\n")),
        ("Remove the port setting.", edited("a.json", '"port": 1, ', "")),
        ("Swap out the port setting for a default.", edited("a.json", '"port": 1, ', "")),
        ("Rip out host.", edited("a.json", ', "host": "h"', "")),
        ("Make other a no-op.", edited("m.py", "n += 1\n    return n * 7", "pass")),
        ("Remove the last line of other.", edited("m.py", "    return n * 7\n", "")),
        ("Rename b to c.", Write("m.js", JS.replace("b", "c"))),
        ("Remove b.", Write("m.js", "function a() {\n  return 1;\n}\n\nmodule.exports = { a };\n")),
    ],
)
def test_a_goal_may_ask_for_a_loss(goal, edit):
    assert applied(edit, goal=goal) == {edit.path: edit.body.encode()}


def test_a_general_request_does_not_make_a_part_the_whole():
    many = PY + "\n\ndef third():\n    return 3\n"
    context = context_of({"m.py": many}, goal="Fix double, and remove dead code.")
    assert apply_edits([Write("m.py", DOUBLE.replace("+", "*"))], context) == {
        "m.py": many.replace("n + 2", "n * 2").encode()
    }


def test_a_repair_may_take_back_what_an_attempt_added():
    original = {"a.toml": b"a = 1\n"}.get
    context = dataclasses.replace(context_of({"a.toml": "a = 1\nwrong = 2\n"}), read_original=original)
    assert apply_edits([Write("a.toml", "a = 3\n")], context) == {"a.toml": b"a = 3\n"}
    assert apply_edits([Write("a.toml", "b = 3\n")], context).facts["names"] == ["a"]


def test_moves_and_private_names_are_no_concern(removals):
    assert not list(removals([FileChange("m.py", PY, DOUBLE), FileChange("n.py", "", OTHER)], ""))
    assert not list(removals([FileChange("m.py", PY.replace("other", "_other"), DOUBLE)], ""))
    assert not list(removals([FileChange("m.js", JS, "")], "Delete m.js."))
    assert "`a`, `b` in m.js" in next(removals([FileChange("m.js", JS, "")], "Tidy up."))


@pytest.mark.parametrize(
    "edit",
    [
        Replace("a.ipynb", '"x = 1"', '"x = 1"\n"z = 3"'),
        edited("a.json", "[1, 2]", "[1, 2,]"),
        edited("commented.json", "}", ""),
        edited("a.yaml", "  d", " d"),
        edited("a.toml", "= 2", "= two"),
        edited("a.ini", "[a]", "[a"),
        edited("a.xml", "</a>", ""),
        Replace("m.js", "return 1;\n}", "return 1;"),
        Replace("m.go", "return 1", "return (1"),
        Replace("a.jsonl", "1}", "1"),
        Write("new.json", "{"),
        Write("new.rs", "fn f( {"),
    ],
)
def test_what_parsed_must_parse(edit):
    assert applied(edit).kind == "syntax"


def test_huge_and_deep_data_is_no_trouble():
    assert applied(Write("a.json", "[" * 100_000)).kind == "syntax"
    aliases = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
    assert "new.yaml" in applied(Write("new.yaml", aliases))


def test_a_build_refuses_losses_and_merges_parts(project):
    project.write({name: FILES[name] for name in ("m.js", "README.md", "a.ipynb")})
    checks = [{"file": "m.js", "contains": "return 9"}]
    project.manifest(
        goal="Make b return 9.",
        cells=[{"id": "b", "task": "Make b return 9.", "files": ["m.js", "README.md", "a.ipynb"]}],
        checks=checks,
        suite="none",
    )
    result = judged(
        project,
        ("README.md\n" + fenced("## New\n\nWords.\n", "markdown"), "lost"),
        (replace("a.ipynb", '"x = 1"', '"x = 1'), "syntax"),
        ("m.js\n" + fenced("function b() {\n    return 9;\n}\n", "js"), "passed"),
    )
    assert stored(project, "tree")["m.js"].decode() == JS.replace("2", "9")
    assert "removed" not in [concern["kind"] for concern in result.json["concerns"]]


def test_a_public_name_that_only_the_model_removed_is_a_concern(project):
    project.write({"m.py": PY})
    project.manifest(
        goal="Fix double.", files=["m.py"], checks=[{"file": "m.py", "contains": "2 * n"}], suite="none"
    )
    result = project.completed(
        "m.py\n" + fenced("def double(n):\n    return 2 * n\n") + "DELETE m.py::other\n"
    )
    removed = [concern for concern in result.json["concerns"] if concern["kind"] == "removed"]
    assert result.json["unproven"] and "`other`" in removed[0]["text"]


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("m.js", "function a() {}\nmodule.exports = { a };\n", "module.exports = { a: require('./a') };\n"),
        ("m.mjs", "function a() {}\nexport { a };\n", "export { a } from './a.mjs';\n"),
    ],
)
def test_a_name_that_is_now_passed_on_from_another_module_is_not_removed(path, old, new, removals):
    assert not list(removals([FileChange(path, old, new)], ""))
    assert list(removals([FileChange(path, old, new.replace("{ a", "{ b"))], ""))


def test_a_line_may_go_with_a_word_that_also_leaves_another_file():
    files = {
        "links.txt": "Version 1\n\nOur forum is open.\nFollow us on Chirper.\nWrite to the list.\n",
        "about.txt": "We are on Chirper.\n",
    }
    links = Write("links.txt", "Version 2\n\nOur forum is open.\nWrite to the list.\n")
    assert apply_edits([links], context_of(files)).kind == "lost"
    about = Replace("about.txt", "We are on Chirper.", "We are here.")
    assert apply_edits([links, about], context_of(files)).keys() == files.keys()


def test_a_name_that_is_given_two_tables_is_compared_with_the_one_that_changed():
    long, short = "rows = [\n    'a1',\n    'b2',\n    'c3',\n]\n", "rows = [\n    'd4',\n]\n"
    context = context_of({"m.py": f"{long}use(rows)\n{short}use(rows)\n"})
    for text in (
        f"{long}use(rows)\n{short}use(rows)\nend()\n",
        f"{long}use(rows)\n{short}use(rows)\n".replace("d4", "e5"),
    ):
        assert apply_edits([Write("m.py", text)], context) == {"m.py": text.encode()}
    shrunken = "rows = [\n    'a9',\n]\n"
    assert apply_edits([Write("m.py", f"{shrunken}use(rows)\n{short}use(rows)\n")], context).kind == "lost"


def test_a_search_may_rename_an_exported_function_by_its_head(removals):
    edits = [Replace("m.js", "function b() {", "function c() {"), Replace("m.js", "{ a, b }", "{ a, c }")]
    renamed = JS.replace("b()", "c()").replace("a, b", "a, c")
    assert apply_edits(edits, context_of({"m.js": JS})) == {"m.js": renamed.encode()}
    assert "`b`" in next(removals([FileChange("m.js", JS, renamed)], ""))


@pytest.mark.parametrize(("goal", "goes"), [("Remove Shim.", True), ("Rename Shim to Plain.", False)])
def test_a_class_that_is_to_go_takes_its_members_along(goal, goes, removals):
    start = "    def __init__(self, size):\n        self.size = size\n"
    old = f"class Shim:\n{start}\n    def close(self):\n        return 1\n"
    assert bool(list(removals([FileChange("m.py", old, f"class Plain:\n{start}")], goal))) != goes


def test_a_heading_may_become_a_link():
    old = "# Tool\n\nIt is old.\n"
    edit = Write("a.md", "# [Tool](https://example.org/docs)\n\nRuns jobs.\n")
    assert apply_edits([edit], context_of({"a.md": old})) == {"a.md": edit.body.encode()}


def test_a_file_is_still_whole_when_a_method_becomes_an_attribute():
    old = (
        "import os\n\n\nclass Stop(object):\n    pass\n\n\n"
        "class Job:\n    @property\n    def size(self):\n        return os.stat(self).st_size\n"
    )
    new = (
        "import os\n\n\nclass Stop:\n    pass\n\n\n"
        "class Job:\n    def get_size(self):\n        return os.stat(self).st_size\n\n"
        "    size = property(get_size)\n"
    )
    assert apply_edits([Write("m.py", new)], context_of({"m.py": old})) == {"m.py": new.encode()}


def test_a_search_may_rename_a_function_that_calls_itself_and_that_the_changelog_names():
    old = (
        "def walk(node):\n    if not node:\n        return 0\n    size = len(node)\n    size += 1\n"
        "    return size + walk(node[1:])\n\n\nprint(walk('ab'))\n"
    )
    edits = [
        Replace("m.py", "def walk(node):", "def visit(node):"),
        Replace("m.py", "size + walk(", "size + visit("),
        Replace("m.py", "print(walk(", "print(visit("),
        Write("CHANGES.md", "- walk is now called visit.\n"),
    ]
    context = context_of({"m.py": old}, "*")
    assert apply_edits(edits, context)["m.py"] == old.replace("walk", "visit").encode()
    assert apply_edits(edits[:2], context).kind == "lost"


def test_a_heading_may_go_with_the_start_of_its_section_but_not_as_a_mere_anchor():
    old = "# Tool\n\n[a badge]\n[another]\n\nIt runs jobs.\n\n## Use\n\nCall it.\n"
    context = context_of({"a.md": old})
    start = Replace("a.md", "# Tool\n\n[a badge]\n[another]\n", "<img src=logo.png>\n")
    assert b"It runs jobs" in apply_edits([start], context)["a.md"]
    anchor = Replace("a.md", "# Tool\n", "<img src=logo.png>\n")
    assert apply_edits([anchor], context).facts["names"] == ["Tool"]


def test_the_helpers_of_a_setup_script_are_not_public(removals):
    assert not list(removals([FileChange("setup.py", PY, DOUBLE)], ""))
    assert list(removals([FileChange("shop/setup.py", PY, DOUBLE)], ""))


def test_keys_may_be_written_under_another_header():
    old = "version = 1\n\n[tool]\nname = 'x'\n\n[tool.pack.data]\nkinds = ['typed']\n"
    edit = Write("a.toml", "version = 2\n\n[tool]\nname = 'x'\npack.data.kinds = ['typed']\n")
    assert apply_edits([edit], context_of({"a.toml": old})) == {"a.toml": edit.body.encode()}


def test_an_example_in_a_doc_comment_may_leave_code_out():
    edit = Write("m.js", "/**\n * a(() => {\n *   // ...\n * });\n */\n" + JS)
    assert applied(edit) == {"m.js": edit.body.encode()}


@pytest.mark.parametrize(
    ("edit", "line"),
    [
        (edited("README.md", "## Part 3\n\nAbout thing3, at length.\n\n", ""), "## Part 3"),
        (Write("notes.txt", NOTES[:220] + NOTES[2290:]), "Line 10 of the notes."),
        (edited("a.yaml", "  c: 1\n", ""), "c: 1"),
        (Write("README.md", README.partition("## Part 19")[0]), None),
        (Write("README.md", "# Tool\n\n## Part 10" + README.partition("## Part 10")[2]), "## Part 0"),
        (Write("README.md", "# Tool\n\nNew.\n\n## Part 10" + README.partition("## Part 10")[2]), None),
    ],
)
def test_an_omission_is_only_doubted_unless_the_block_is_a_part_of_the_file(edit, line):
    noted = []
    result = apply_edits([edit], dataclasses.replace(context_of(FILES, "*"), note_dropped=noted.append))
    if line:
        assert (result, noted[0].lines[0][0]) == ({edit.path: edit.body.encode()}, line)
    else:
        assert (result.kind, noted) == ("lost", [])


def test_a_refusal_names_the_file_that_caused_it():
    context = dataclasses.replace(context_of(FILES, "*"), note_dropped=[].append)
    edits = [edited("a.yaml", "  c: 1\n", ""), Write("notes.txt", NOTES[:4000])]
    assert apply_edits(edits, context).facts["path"] == "notes.txt"


def test_a_body_that_becomes_a_constant_is_no_mere_doubt():
    noted = []
    context = dataclasses.replace(context_of({"app.py": APP + "\n\nload('x')\n"}), note_dropped=noted.append)
    stubbed = APP.replace("    check(name)\n    return read(name) + suffix", "    return []")
    edit = Write("app.py", stubbed.replace("111", "222") + "\n\nload('x')\n")
    assert (apply_edits([edit], context).kind, noted) == ("lost", [])
