"""What later `direct` requests show of the model's READ, FIND, LIST and RUN."""

from support.project import RIGHT, WRONG


def test_every_result_survives_while_there_is_room(project, server):
    project.write({f"note{n}.txt": f"This is note {n}.\n" * 60 for n in range(12)}).calculator(suite="none")
    reads = ["\n".join(f"READ note{n}.txt" for n in range(first, first + 4)) for first in (0, 4, 8)]
    project.completed(*reads, RIGHT)
    assert [server.prompts[-1].count(f"This is note {n}.") for n in range(12)] == [60] * 12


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
