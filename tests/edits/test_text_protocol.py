import unicodedata

import pytest

from hornet_pipeline.edits.actions import Delete, Write
from hornet_pipeline.edits.recorded import ToolUse
from hornet_pipeline.edits.replies import read_reply
from hornet_pipeline.errors import Refusal
from hornet_pipeline.model.exchange import Reply
from support.edit_contexts import context_of, fenced, outcome

OLD = "def double(x):\n    return x + 2\n"
NEW = "def double(x):\n    return x * 2\n"
TEST = "def test_double():\n    assert True\n"
CLI = "def main():\n    pass\n"
FILES = {"src/app.py": OLD, "cli.py": CLI, "tests/test_app.py": TEST, "README.md": "# App\n"}
ONE = context_of(FILES, "src/app.py")
MANY = context_of(FILES, "src/app.py", "cli.py", "README.md")
ANY = context_of(FILES, "src/app.py", "*")
FIXED = {"src/app.py": NEW.encode()}
SECTION = "<<<<<<< SEARCH\n    return x + 2\n=======\n    return x * 2\n>>>>>>> REPLACE\n"
DESKS = pytest.mark.parametrize("context", [ONE, MANY, ANY], ids=["one", "many", "any"])


def read(text, context=ONE):
    return read_reply(Reply(text, "stop"), "text", context)


@DESKS
@pytest.mark.parametrize(
    "label",
    [
        "src/app.py",
        "./src/app.py",
        "src\\app.py",
        "**src/app.py**",
        "`src/app.py`:",
        '"src/app.py"',
        "### src/app.py",
        "**File:** `src/app.py`",
        "1. src/app.py (updated)",
        "app.py",
        "App.py",
        "path/to/app.py",
        "path/to/file.py",
        "solution.py",
        "Here is the updated `src/app.py`:",
        "**Updated app.py**",
        "Here is the fix.",
        "Solution:",
        "This uses os.path, e.g. for joins:",
        "### src/app.py\n\nThe operator was wrong:",
        "```\nsrc/app.py\n```",
        "```src/app.py\n```",
        "",
    ],
)
def test_what_stands_above_the_fence(label, context):
    assert outcome(f"{label}\n{fenced(NEW)}", context) == FIXED


@DESKS
@pytest.mark.parametrize(
    "reply",
    [
        fenced(NEW, "src/app.py"),
        fenced(NEW, "python src/app.py"),
        fenced(NEW, "python:src/app.py"),
        fenced(NEW, 'python title="src/app.py"'),
        fenced(NEW, ""),
        fenced("# src/app.py\n" + NEW),
        fenced("# File: app.py\n\n" + NEW),
        fenced("src/app.py\n" + NEW, ""),
        "src/app.py\n" + fenced("# src/app.py\n" + NEW),
        f"~~~python\n{NEW}~~~",
        f"````python\n{NEW}````",
        "Here you go: " + fenced(NEW),
        fenced(NEW).replace("\n", "\r\n"),
        "1. Fix it:\n   ```python\n   def double(x):\n       return x * 2\n   ```\n",
        "It was:\n" + fenced(OLD) + "It should be:\n" + fenced(NEW),
        fenced(NEW) + "It was:\n" + fenced(OLD),
        "src/app.py\n" + fenced(SECTION, ""),
        fenced("src/app.py\n" + SECTION),
        fenced(SECTION, "diff"),
        "src/app.py\n" + SECTION,
    ],
)
def test_forms_of_one_edit(reply, context):
    assert outcome(reply, context) == FIXED


@DESKS
@pytest.mark.parametrize("label", ["", "src/app.py\n"])
@pytest.mark.parametrize(
    "after",
    [
        "Example usage:\n" + fenced("print(double(2))\n"),
        fenced("from app import double\n\nresult = double(2)\n"),
        "Save this as example.py to try it:\n" + fenced("from app import double\nprint(double(2))\n"),
        "You can use it like this:\n" + fenced("def demo():\n    print(double(2))\n"),
        "Run src/app.py:\n" + fenced("python src/app.py\n", "bash"),
        "Then run tests/test_app.py:\n" + fenced("pytest tests/test_app.py\n", ""),
        "Output:\n" + fenced("4\n", ""),
        fenced("Double of 2 is 4\n", "text"),
        fenced(">>> double(2)\n4\n"),
        "A test:\n" + fenced("def test_it():\n    assert double(2) == 4\n"),
        "Run the tests to see. Read the docs, and delete cli.py if you like.",
    ],
)
def test_what_follows_the_edit_is_not_one(label, after, context):
    assert outcome(label + fenced(NEW) + "\n" + after, context) == FIXED


@pytest.mark.parametrize(
    "reply",
    [
        "tests/test_app.py\n" + fenced(NEW),
        "conftest.py\n" + fenced(NEW),
        "tests/app.py\n" + fenced(NEW),
        "helpers.py\n" + fenced(NEW),
        "../app.py\n" + fenced(NEW),
        "../x\n" + fenced(NEW),
        "/tmp/src/app.py\n" + fenced(NEW),
        "C:\\src\\app.py\n" + fenced(NEW),
        "path/to/tests/test_app.py\n" + fenced(NEW),
        "Here is the updated `tests/test_app.py`:\n" + fenced(NEW),
        "Change tests/test_app.py like so:\n" + fenced(TEST),
        "```\nconftest.py\n```\n" + fenced(NEW),
        fenced("# tests/test_app.py\n" + NEW),
        fenced(NEW, "python conftest.py"),
        fenced("# src/app.py\n" + NEW + "\n# tests/test_app.py\n" + TEST),
        "DELETE tests/test_app.py\n",
    ],
)
def test_another_file_refuses_the_whole_reply(reply):
    assert outcome(reply, ONE).kind == "not_permitted"
    assert outcome("src/app.py\n" + fenced(NEW) + reply, ONE).kind == "not_permitted"


@pytest.mark.parametrize("label", ["This makes tests/test_app.py pass:", "solution.py", "project/src/app.py"])
def test_a_passing_mention_or_stock_name_is_not_another_file(label):
    assert outcome(f"{label}\n{fenced(NEW)}", ONE) == FIXED


@pytest.mark.parametrize("stored", ["NFC", "NFD"])
@pytest.mark.parametrize("written", ["NFC", "NFD"])
@pytest.mark.parametrize("label", ["{}", "**{}**:", "Here is {} again:"])
def test_spaces_and_accents(stored, written, label):
    path, name = (unicodedata.normalize(form, "mes notes/crème brûlée.txt") for form in (stored, written))
    context = context_of({path: "a\n", "other.txt": "a\n"})
    assert outcome(label.format(name) + "\n" + fenced("b\n", ""), context) == {path: b"b\n"}


def test_several_files_and_new_ones():
    main = "def main():\n    return 1\n"
    both = FIXED | {"cli.py": main.encode()}
    assert outcome(fenced(NEW) + fenced(main), MANY) == both
    assert outcome(fenced(f"# src/app.py\n{NEW}\n# cli.py\n{main}"), MANY) == both
    assert outcome("Create `extra.py` with:\n" + fenced(main), ANY) == {"extra.py": main.encode()}
    assert outcome("pkg/__init__.py\n" + fenced(""), ANY) == {"pkg/__init__.py": b""}
    assert outcome("my notes.txt\n" + fenced("cli.py\n", ""), ANY) == {"my notes.txt": b"cli.py\n"}


@pytest.mark.parametrize("body", ["def other():\n    pass\n", NEW + CLI])
def test_a_block_that_could_be_either_file_is_refused(body):
    assert outcome(fenced(body), MANY).kind == "no_path"


@pytest.mark.parametrize("outer", ["```", "```markdown", "````"])
@pytest.mark.parametrize("label", ["", "README.md\n"])
@pytest.mark.parametrize("after", ["", "\nDone.\n", "\nView it:\n\n```\ncat README.md\n```\n"])
@pytest.mark.parametrize(
    "body",
    [
        "# App\n\n```bash\nRUN it\n```\n\nMore.\n",
        "# app.py\n\nInstall:\n\n```\npip install app\n```\n\nUse:\n```python\nimport app\n```\n",
        "# App\n```\none\n```\ntext\n```\ntwo\n```\n",
    ],
)
def test_markdown_with_fences_lands_whole(outer, label, body, after):
    reply = f"{label}{outer}\n{body}{outer.removesuffix('markdown')}\n{after}"
    assert outcome(reply, context_of(FILES, "README.md")) == {"README.md": body.encode()}


def test_markdown_then_another_file():
    body = "# App\n\n```\napp\n```\n"
    reply = f"README.md\n{fenced(body, '')}src/app.py\n{fenced(NEW, '')}"
    assert outcome(reply, MANY) == FIXED | {"README.md": body.encode()}


def test_python_keeps_fences_and_tags_in_its_strings():
    body = 'PROMPT = """\n</think>\n```\nREAD x\n```\n"""\n\n\n' + NEW
    assert outcome(fenced(body), ONE) == {"src/app.py": body.encode()}


def test_an_underline_is_not_the_divider():
    section = "<<<<<<< SEARCH\nInstall\n=======\nold\n=======\nInstall\n=======\nnew\n>>>>>>> REPLACE\n"
    context = context_of({"a.rst": "Install\n=======\nold\n"})
    assert outcome(fenced(section, ""), context) == {"a.rst": b"Install\n=======\nnew\n"}


@pytest.mark.parametrize(
    ("reply", "finish", "kind"),
    [
        (fenced(NEW), "length", "cut_off"),
        (fenced(NEW), "cut", "cut_off"),
        ("```python\n" + NEW, "stop", "unclosed"),
        (fenced(NEW) + "cli.py\n```python\ndef main(", "stop", "unclosed"),
        ("README.md\n```\n# App\n```sh\napp\n```\nMore", "stop", "unclosed"),
        ("README.md\n```\n# App\n\n```\napp --he", "stop", "unclosed"),
        (SECTION.removesuffix(">>>>>>> REPLACE\n"), "stop", "sections"),
        (fenced(SECTION.replace("=======\n", "")), "stop", "sections"),
        ("I will start by fixing the function.", "stop", "no_edit"),
        ("Try:\n" + fenced("pytest\n", "sh"), "stop", "no_edit"),
        (fenced("It gives 4\n", ""), "stop", "no_path"),
        ("", "stop", "no_edit"),
        pytest.param("```\n```\n" * 1100, "stop", "too_big", id="many blocks"),
    ],
)
def test_replies_that_write_nothing(reply, finish, kind):
    assert outcome(reply, MANY, finish=finish).kind == kind


def test_the_same_file_is_no_change():
    assert outcome(fenced(OLD), ONE) == {}


@pytest.mark.parametrize(
    ("line", "action"),
    [
        ("READ ./src\\app.py:10-20", ToolUse("READ", "src/app.py:10-20")),
        ("`READ cli.py`", ToolUse("READ", "cli.py")),
        ('FIND "def double"', ToolUse("FIND", "def double")),
        ("LIST", ToolUse("LIST", ".")),
        ("- **RUN** `pytest -q`", ToolUse("RUN", "pytest -q")),
        ("RUN echo `date` *", ToolUse("RUN", "echo `date` *")),
        ("ASK: Round up?", ToolUse("ASK", "Round up?")),
        ("```bash\nRUN pytest\n```", ToolUse("RUN", "pytest")),
        ("DELETE src/app.py", Delete("src/app.py")),
        ("DELETE `app.py::Stack.pop`", Delete("src/app.py", "Stack.pop")),
    ],
)
def test_requests(line, action):
    assert read(f"First:\n{line}\n") == (action,)
    assert read(f"{fenced(NEW)}{line}\n") == (Write("src/app.py", NEW), action)


def test_what_only_looks_like_a_request():
    assert read("Read the file.\nrun it\nREADME first\nDELETE the old code\n") == Refusal("no_edit")
    context = context_of({"Dockerfile": "FROM x\n"})
    assert read("Dockerfile\n" + fenced("RUN make\n", ""), context) == (Write("Dockerfile", "RUN make\n"),)
