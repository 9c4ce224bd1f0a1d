import pytest

from hornet_pipeline.model.markup.reasoning import split

DRAFT = "a.py\n```python\nx = 1\n```"
TAGGED = 'a.py\n```python\nEND = """\n</think>\n"""  # or </think>\n```'
FINAL = "<|end|><|start|>assistant<|channel|>final<|message|>"
CHANNELS = [
    f"<|channel|>analysis<|message|>{{}}{FINAL}{{}}<|return|>",
    f"<|start|>assistant<|channel|>analysis<|message|>{{}}{FINAL}{{}}",
    f"<|channel|>commentary<|message|>{{}}{FINAL}{{}}",
    f"{{}}{FINAL}{{}}",
    "analysis{}assistantfinal{}",
    "<|channel>thought\n{}\n<channel|>{}",
    "<|channel>thought\n<channel|><|channel>thought\n{}<channel|>\n{}",
    "{}<channel|>{}",
]


@pytest.mark.parametrize("answer", ["Done.", DRAFT, TAGGED])
@pytest.mark.parametrize("thought", ["", "Let me see.", DRAFT, TAGGED])
@pytest.mark.parametrize(
    "form",
    [
        "<think>\n{}\n</think>\n\n{}",
        "\n<think>{}</think>{}",
        "{}\n</think>\n{}",
        "[THINK]{}[/THINK]\n{}",
        *CHANNELS,
    ],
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
        "FIND <channel|>",
        f"a.py\n```python\nFORM = '''\n<|channel|>analysis<|message|>a{FINAL}b\n'''\n```",
        "a.md\n```\n<|channel>thought\nHm.\n<channel|>\n```",
        "a.md\n<<<<<<< SEARCH\n<|channel>thought\n=======\n<channel|>\n>>>>>>> REPLACE",
        f"This strips `<channel|>` now.\n{DRAFT}",
        f"<function=write><parameter=content>\n<|channel|>analysis<|message|>a{FINAL}b</parameter></function>",
        "analysisTool.py\n```python\nx = 1\n```",
        "Here.\n<function=write><parameter=content>\na\n</think>\nb\n</parameter></function>",
        "Here.\n<function=write><parameter=content>\na\n<channel|>\nb\n</parameter></function>",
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


def test_a_draft_may_leave_an_edit_open():
    assert split(f"<<<<<<< SEARCH\nx = 0\nNo, not so.\n</think>\n{DRAFT}")[1] == DRAFT


@pytest.mark.parametrize("form", CHANNELS[:3] + CHANNELS[4:7])
def test_a_draft_in_a_channel_may_leave_its_fence_open(form):
    assert split(form.format("```python\nx =", DRAFT))[1] == DRAFT


@pytest.mark.parametrize(
    "start", ["<|channel|>analysis<|message|>", "analysisWe try ", "<|channel>thought\n"]
)
def test_a_channel_that_never_ends_is_all_reasoning(start):
    thought, answer = split(start + DRAFT)
    assert DRAFT in thought and answer == ""


def test_a_thought_after_the_answer_is_no_part_of_it():
    assert split(f"{DRAFT}\n<|channel>thought\nOr x = 2?<channel|>") == ("Or x = 2?", f"{DRAFT}\n")
