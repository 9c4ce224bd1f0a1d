import pytest

from hornet_pipeline.model.reasoning import split

DRAFT = "a.py\n```python\nx = 1\n```"
TAGGED = 'a.py\n```python\nEND = """\n</think>\n"""  # or </think>\n```'


@pytest.mark.parametrize("answer", ["Done.", DRAFT, TAGGED])
@pytest.mark.parametrize("thought", ["", "Let me see.", DRAFT, TAGGED])
@pytest.mark.parametrize(
    "form",
    ["<think>\n{}\n</think>\n\n{}", "\n<think>{}</think>{}", "{}\n</think>\n{}", "[THINK]{}[/THINK]\n{}"],
)
def test_only_the_final_answer_counts(form, thought, answer):
    assert split(form.format(thought, answer)) == (thought, answer)


@pytest.mark.parametrize(
    "reply",
    [
        TAGGED,
        "````md\n```\n</think>\n```\n````",
        "```python\nprint('<think>')\n</think>",
        f"This strips `</think>` now.\n{DRAFT}",
        f"This strips <think>...</think> now.\n{DRAFT}",
        '{"path": "a.py", "content": "# ends at </think> here"}',
        "FIND </think>",
        "  indented, with no tag\n",
    ],
)
def test_a_tag_that_is_content_stays(reply):
    assert split(reply) == ("", reply)


@pytest.mark.parametrize("thought", [DRAFT, "```python\nx = '</think>'\n```"])
def test_an_unclosed_block_is_all_reasoning(thought):
    assert split(f"<think>{thought}") == (thought, "")


def test_a_draft_may_leave_its_fence_open():
    assert split(f"<think>\n```python\nx =\n</think>\n{DRAFT}")[1] == DRAFT
