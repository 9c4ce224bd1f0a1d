"""READ, FIND, LIST, RUN and ASK in a `direct` reply, and what later requests show of them."""

from support.project import RIGHT, WRONG


def test_all_that_replies_ask_is_done_and_survives_while_there_is_room_and_a_commands_change_is_kept(
    project, server
):
    project.write({f"note{n}.txt": f"This is note {n}.\n" * 60 for n in range(12)}).calculator(suite="none")
    reads = ["\n".join(f"READ note{n}.txt" for n in range(first, first + 6)) for first in (0, 6)]
    beside_an_edit = WRONG + "RUN grep -c 'n + 2' calculator.py; seq 1 700"
    result = project.completed(*reads, beside_an_edit, "RUN sed -i 's/n + 2/n * 2/' calculator.py")
    assert [server.prompts[2].count(f"This is note {n}.") for n in range(12)] == [60] * 12
    assert "\n350\n" in server.prompts[3]
    assert result.json["usage"]["requests"] == 4 and b"+    return n * 2" in project.patch()


def test_the_oldest_results_give_way_to_references(project, server):
    project.write({f"note{n}.txt": f"This is note {n}.\n" * 60 for n in range(4)}).calculator(suite="none")
    project.completed(*(f"READ note{n}.txt" for n in range(4)), RIGHT, flags=["--context-chars", 2800])
    assert [f"This is note {n}." in server.prompts[-1] for n in range(4)] == [False, False, True, True]
    assert "READ note0.txt\n(READ .hornet/attempts/1)" in server.prompts[-1]


def test_what_an_edit_has_outdated_is_not_shown(project, server):
    project.calculator(suite="none").write({"calculator.py": "def double(n):\n    return n * 1\n"})
    looks = "READ calculator.py\nREAD calculator.py:2-2\nFIND return n\nRUN cat calculator.py"
    project.completed(looks, WRONG, "RUN cat calculator.py", WRONG, RIGHT)
    _, looked, repair, looked_again, afresh = server.prompts
    assert looked.count("n * 1") == 4, "the file is not sent twice for its own READ"
    assert "n * 1" not in repair and "calculator.py:2:    return n + 2" in repair
    assert "RUN cat calculator.py\n(The code has changed since." in repair
    assert "RUN cat calculator.py\ndef double(n):\n    return n + 2" in looked_again
    assert "return n + 2" not in afresh and "calculator.py:2:    return n * 1" in afresh


def test_a_question_beside_an_edit_is_asked_and_its_answer_seen(project, server):
    assert project.calculator(suite="none").build(RIGHT + "ASK Floats too?").status == "waiting_for_user"
    project.hornet("answer", "goal", "q-1", "--text", "Whole numbers only.")
    server.say(RIGHT)
    assert project.hornet("resume").status == "completed"
    assert "Whole numbers only." in server.prompts[1] and "2 * n" in server.prompts[1]


def test_two_files_may_be_asked_for_at_once(project, server):
    project.write({"a.txt": "a\n", "b.txt": "b\n"}).calculator(suite="none")
    both = RIGHT + "a.txt\n```\na\nmore\n```\nb.txt\n```\nb\nmore\n```\n"
    assert project.build("ASK May I also edit a.txt and b.txt?", both).status == "waiting_for_user"
    project.hornet("answer", "goal", "q-1", "--text", "yes")
    assert project.hornet("resume").status == "completed"
    assert project.patch().count(b"diff --git") == 3
