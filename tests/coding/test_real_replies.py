"""Replies as models really write them, from the server to the patch."""

from support.project import RIGHT, WRONG, double, edit
from support.scripted import Say
from support.verdicts import judged, patched, replace, verdicts

THREE = "def a(n):\n    return n\n\n\ndef b(n):\n    return n\n\n\ndef c(n):\n    return n + 0\n"


def goal(project, file, *checks, **keys):
    return project.manifest(goal="Change it.", files=[file], suite="none", checks=list(checks), **keys)


def test_an_elision_keeps_the_other_functions_and_never_lands(project):
    goal(project.write({"m.py": THREE}), "m.py", {"example": "b(1) == 2"})
    project.completed(edit("m.py", "def b(n):\n    return n + 1\n\n# ... rest of the file unchanged ..."))
    assert patched(project).read("m.py") == THREE.replace(
        "def b(n):\n    return n", "def b(n):\n    return n + 1"
    )


def test_a_fenced_block_inside_markdown_survives(project):
    body = "# Use\n\n```sh\nmake new\n```\n\nThe end.\n"
    goal(
        project.write({"docs/use.md": body.replace("new", "old")}),
        "docs/use.md",
        {"file": "docs/use.md", "contains": "new"},
    )
    project.completed(f"Here is the file.\npath/to/use.md\n```markdown\n{body}```\n")
    assert "````" in project.server.prompts[0]
    assert patched(project).files() | {"docs/use.md": 0} == project.files() | {"docs/use.md": 0}
    assert (project.folder.with_name("fresh") / "docs/use.md").read_text() == body


def test_only_the_answer_after_the_reasoning_counts(project):
    goal(project.write({"m.py": "def tag():\n    return ''\n"}), "m.py", {"example": "tag() == '</think>'"})
    draft, near, right = (
        edit("m.py", f"def tag():\n    return {text!r}") for text in ("draft", "near", "</think>")
    )
    judged(
        project,
        (f"{draft}</think>\n{near}", "returned 'near'"),
        (f"<think>{draft}</think>\n{right}", "passed"),
    )
    assert patched(project).read("m.py") == "def tag():\n    return '</think>'\n"


def test_a_cut_off_reply_or_no_edit_changes_nothing(project):
    half = RIGHT.removesuffix("```\n")
    result = judged(
        project.calculator(suite="none"),
        (Say(half, finish="length"), "cut_off"),
        (Say(half), "unclosed"),
        (Say(half, end="cut"), "cut_off"),
        ("I will start by looking at the code.", "no_edit"),
        (double("return n"), "unchanged"),
    )
    assert (result.code, result.status, result.json["changed"]) == (1, "no_change", [])
    assert "Your reply held no edit" in project.server.prompts[-1]


def test_search_text_must_match_once_in_every_section(project):
    thrice = THREE.replace("return n + 0", "n = n + 0\n    return n")
    goal(project.write({"m.py": thrice}), "m.py", {"example": "c(1) == 8"})
    second = "<<<<<<< SEARCH\nabsent\n=======\nx\n>>>>>>> REPLACE\n```\n"
    judged(
        project,
        (replace("m.py", "return n", "return 8"), "many_matches"),
        (replace("m.py", "def a(", "def z(").removesuffix("```\n") + second, "no_match"),
        (replace("m.py", "+ 0", "+ 7"), "passed"),
    )
    assert "lines 2, 6, 11" in project.server.prompts[1]
    assert patched(project).read("m.py") == thrice.replace("+ 0", "+ 7")


def test_search_text_may_start_after_the_indentation(project):
    text = "def f(n):\n    if n:\n        return 1\n    return 0\n"
    goal(project.write({"m.py": text}), "m.py", {"file": "m.py", "contains": "n > 1"})
    project.completed(replace("m.py", "if n:\n        return 1", "if n > 1:\n        return 2"))
    assert patched(project).read("m.py") == text.replace("n:\n        return 1", "n > 1:\n        return 2")


def test_loops_are_cut_off_and_the_run_can_go_on(project):
    project.calculator(suite="none", limits={"max_tokens": 64})
    endless = Say("calculator.py\n```\nx = 1\n", end="endless")
    result = project.build(endless, WRONG, WRONG, WRONG, flags=["--max-turns", 4])
    assert result.status == "budget_exhausted"
    first, second, *rest = verdicts(project)
    assert (first, rest) == ("cut_off", ["duplicate", "duplicate"]) and "expected -6" in second
    assert len(list(project.run_folder().glob("cells/*/jobs/*/verification/*"))) == 1
    project.server.say(RIGHT)
    assert project.hornet("resume", "--max-turns", 5).status == "completed"
