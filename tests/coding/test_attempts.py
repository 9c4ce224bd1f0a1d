"""The loop: recovery, tools, questions and the bound on a request's size."""

import pytest

from support.project import RIGHT, WRONG, double, edit
from support.scripted import Say


def wrong(number):
    return double(f"return n + {number}")


@pytest.mark.main_path
def test_repair_twice_then_start_afresh_then_fall_back(project, server):
    project.calculator(suite="none", model={"name": "small", "fallback": "large"})
    result = project.completed(*map(wrong, (1, 2, 3, 4, 4)), RIGHT)
    shown = [prompt.split("return ")[1].split("\n")[0] for prompt in server.prompts]
    assert shown == ["n", "n + 1", "n + 2", "n", "n + 4", "n"]
    assert [body["model"] for body in server.requests] == ["small"] * 5 + ["large"]
    assert not any("tools" in body for body in server.requests), "a server that says nothing gets no agent"
    assert len({body["seed"] for body in server.requests}) == 6
    assert server.prompts[1].rstrip().split("\n")[-3] == "double(7) returned 8, expected 14"
    assert result.err.count("not checked again") == 1
    assert len(list(project.run_folder().glob("cells/*/jobs/*/verification/*"))) == 5


def test_a_model_that_copies_gets_new_samples_and_repairs_only_a_missing_name(project, server):
    project.calculator(suite="none").completed(*map(wrong, (1, 1, 2)), double("return mul(2, n)"), RIGHT)
    first, _, third, fourth, fifth = server.prompts
    assert first == third == fourth
    assert "name 'mul' is not defined" in fifth


def test_the_end_of_the_budget_shows_the_best_attempt_and_the_way_on(project, server):
    server.say(WRONG, double("return abs(2 * n)"), wrong(1))
    stopped = project.calculator(suite="none").run("build", "goal.yaml", "--cell-turns", 3)
    for expected in (
        "+    return abs(2 * n)",
        "number 2",
        "double(-3) returned 6",
        "hornet resume --cell-turns 13",
    ):
        assert expected in stopped.out
    assert (project.hornet("resume").code, len(server.requests)) == (1, 3)
    server.say(RIGHT)
    assert project.hornet("resume", "--max-turns", 4).status == "completed"


def test_reasoning_that_ate_the_reply_is_no_coding_failure(project, server):
    thought = Say(reasoning="Let me see...", finish="length")
    project.calculator(suite="none").completed(WRONG, thought, thought, thought, RIGHT)
    assert "return n + 2" in server.prompts[-1], "it is still repairing"
    assert [body["max_tokens"] for body in server.requests] == [2048, 2048, 10240, 10240, 18432]


def test_a_prompt_that_the_server_finds_too_long_is_shortened(project, server):
    project.write({"notes.md": "A line of notes.\n" * 400}).calculator(suite="none", reads="notes.md")
    overflow = Say("This model's maximum context length is 1200 tokens.", status=400)
    assert project.completed(overflow, RIGHT).json["usage"]["requests"] == 1
    assert len(server.prompts[0]) > 6000 > 1800 >= len(server.prompts[1])


def test_tools_see_the_project_and_a_command_that_leaves_the_scope_is_undone(project, server, tmp_path):
    (tmp_path / "secret.txt").write_text("canary")
    project.write({"docs/guide.md": "one\ntwo needle\nthree\n", "old.py": "x = 1\n"})
    (project.folder / "link.txt").symlink_to(tmp_path / "secret.txt")
    project.calculator(files=["calculator.py", "old.py"], limits={"max_cells": 1})
    result = project.completed(
        "READ docs/guide.md:2-3\nFIND needle\nLIST docs",
        f"READ ../secret.txt\nREAD {tmp_path}/secret.txt\nREAD link.txt\nLIST ..",
        "RUN echo 'x = 2' > old.py; echo made > made.txt; python -c 'print(6 * 7)'; exit 3",
        "RUN cat old.py made.txt",
        RIGHT + "DELETE old.py",
    ).json
    for expected in (
        "READ docs/guide.md:2-3\ntwo needle\nthree\n",
        "docs/guide.md:2:two needle",
        "LIST docs\nguide.md",
    ):
        assert expected in server.prompts[1]
    assert "42\n(exit 3)" in server.prompts[3]
    assert "x = 1\ncat: made.txt: No such file" in server.prompts[4]
    assert not any("canary" in prompt for prompt in server.prompts)
    assert (result["changed"], result["usage"]["tool_calls"]) == (["calculator.py", "old.py"], 10)


def test_tools_are_limited_over_all_resumes(project, server):
    result = project.calculator(suite="none").build(
        *["LIST ."] * 3, "READ test_calculator.py", flags=["--max-tools", 2]
    )
    assert (result.status, result.json["usage"]["tool_calls"]) == ("budget_exhausted", 2)
    assert "No more requests are allowed" in server.prompts[3]
    assert (project.hornet("resume").code, len(server.requests)) == (1, 4)
    server.say(RIGHT)
    assert project.hornet("resume", "--max-tools", 3).status == "completed"
    assert "def test_zero" in server.prompts[4], "the reply that waited was used, not bought again"


def test_a_question_is_answered_by_a_later_process_and_reaches_later_cells(project, server):
    cells = [{"task": "Fix it.", "files": "calculator.py"}, {"task": "Describe it.", "files": "NEWS.md"}]
    waiting = project.calculator(files=None, cells=cells, suite="none").build("ASK Should floats work too?")
    assert (waiting.code, waiting.status) == (3, "waiting_for_user")
    assert waiting.json["questions"] == [{"id": "q-1", "text": "Should floats work too?", "answer": None}]
    assert 'hornet answer goal q-1 --text "..."' in project.run("questions").out
    assert (project.hornet("resume").code, project.hornet("status").code) == (3, 0)

    unknown = project.hornet("answer", "goal", "q-7", "--text", "Yes")
    assert (unknown.code, "q-1" in unknown.reason) == (2, True)
    assert project.hornet("answer", "goal", "q-1", "--text", "Yes: {{ all }} numbers").code == 0
    assert len(server.requests) == 1

    server.say(RIGHT, edit("NEWS.md", "Fixed."))
    resumed = project.hornet("autoresume")
    assert (resumed.code, resumed.json["questions"][0]["answer"]) == (0, "Yes: {{ all }} numbers")
    assert all(
        "Should floats work too?\nA: Yes: {{ all }} numbers" in prompt for prompt in server.prompts[1:]
    )


def test_a_suite_in_which_nothing_passes_is_asked_about_before_any_request(project, server):
    [question] = project.calculator(suite="echo 'no database' && false").build(RIGHT).json["questions"]
    assert ("no database" in question["text"], question["choices"], server.requests) == (
        True,
        ["continue", "stop"],
        [],
    )
    project.hornet("answer", "goal", "q-1", "--text", "stop")
    assert project.hornet("resume").status == "failed"
    project.hornet("answer", "goal", "q-1", "--text", "continue")
    assert project.hornet("resume").status == "completed"


def test_thirty_turns_on_a_large_project_stay_within_the_limit(project, server):
    filler = "".join(f"def helper_{n}(value):\n    return value + {n}\n\n\n" for n in range(100))
    project.write({f"pkg/module_{n}.py": filler[: 100 * n].rpartition("def")[0] for n in range(40)})
    project.write(
        {"calculator.py": f"{filler}def double(n):\n    return n\n", "NOTES.md": "Long notes. " * 5000}
    )
    limits = {"context_chars": 3000, "cell_turns": 30, "cell_tools": 40, "max_cells": 1}
    project.calculator(files=["**/*.py"], reads=["NOTES.md"], suite="none", limits=limits)
    looks = ["READ calculator.py", "FIND helper", "LIST pkg", "RUN seq 100000", "READ NOTES.md"]
    noisy = [double(f"raise ValueError('failure {n} ' * 500)") for n in range(18)]
    replies = [
        wrong(1000),
        *(reply for pair in zip(noisy[:9], looks * 2, strict=False) for reply in pair),
        *noisy[9:],
    ]
    result = project.completed(*replies, "READ .hornet/attempts/1", RIGHT)
    assert result.json["usage"]["requests"] == 30
    assert max(map(len, server.prompts)) <= 3000
    assert all("def double(n):" in prompt for prompt in server.prompts)
    assert "READ .hornet/attempts" in server.prompts[-2]
    assert "returned 1007" not in server.prompts[-2]
    assert "double(7) returned 1007, expected 14" in server.prompts[-1]


def test_a_limit_too_small_for_any_code_is_named(project, server):
    result = project.calculator(suite="none").build(flags=["--context-chars", 440, "--protocol", "native"])
    assert (result.code, server.requests) == (1, [])
    assert "context_chars is 440" in result.reason
