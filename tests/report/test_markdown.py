"""`report --markdown`, read back by a Markdown parser."""

from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from hornet_pipeline.api.reviewing import block, cell, span
from support.project import RIGHT, WRONG
from support.revisions import SAYS_TWICE

PARSER = MarkdownIt().enable("table")
HOSTILE = "@everyone <img src=x> [a](b) | ``` closes #1"


def prose(markdown):
    """All that is not set as code."""
    found = []
    for token in PARSER.parse(markdown):
        if token.type != "fence":
            found += [each.content for each in token.children or [token] if each.type != "code_inline"]
    return " ".join(found)


def test_goal_checks_and_concerns_of_several_runs(project):
    checks = [{"example": "double(7) == 14"}, {"file": "calculator.py", "lacks": HOSTILE}]
    project.calculator(goal=f"Make double(n) return twice n.\n```\n{HOSTILE}", checks=checks).completed(RIGHT)
    one = project.run("report", "--markdown")
    assert (one.code, one.out.startswith("## `goal`: Completed\n")) == (0, True), one.out + one.err
    assert "| `double(7) == 14` | user | **fail** | pass |" in one.out
    assert "Changed: `calculator.py` (+1 -1)" in one.out
    assert "| project | 2 pass, 0 fail | 2 pass, 0 fail |" in one.out
    assert one.out.count("@everyone") == 2
    assert not any(word in prose(one.out) for word in ("everyone", "img", "closes"))

    project.calculator("weak.yaml", suite="none", checks=[{"run": "true"}]).completed(RIGHT, file="weak.yaml")
    project.calculator("lost.yaml", suite="none", checks=SAYS_TWICE).build(
        WRONG, file="lost.yaml", flags=["--max-turns", 1]
    )
    text = project.hornet("report", "--markdown").json["markdown"]
    assert "| `weak` | Completed, unproven | 1 of 1 | 1 |" in text
    assert "## `lost`: Not completed (budget exhausted)" in text
    assert "### Concerns\n\n- **No proof:** " in text
    assert not list(project.folder.glob(".hornet/**/report.html"))


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from([*"`|\\\n\r <>*#~\u2028", "```", "@x"])).map("".join))
def test_no_text_gets_out_of_its_place(text):
    markdown = f"- {span(text)}\n\n{block(text)}\n\n| a | b |\n|---|---|\n| {cell(text)} | c |\n"
    assert prose(markdown).split() == ["a", "b", "c"]
