"""`format`: commands that tidy each candidate."""

import pytest

from support.agent import FINISH, change, last_said, shop
from support.dask_cluster import until
from support.project import EXAMPLES, RIGHT, double, edit

SPACE_OUT = "sed -i 's/2\\*n/2 * n/' *.py"
CRAMPED = double("return 2*n")


def test_a_candidate_is_judged_as_formatted_and_other_files_stay(project, server):
    checks = [*EXAMPLES, {"file": "calculator.py", "lacks": "2*n"}]
    wrecks = "if grep -q 2.n calculator.py; then echo > calculator.py; exit 3; fi"
    project.calculator(suite="none", checks=checks, format=[wrecks, f"{SPACE_OUT}; touch made.py"])
    result = project.write({"other.py": "n = 1\nx = 2*n\n"}).completed(CRAMPED)
    assert (result.json["changed"], result.json["concerns"], len(server.requests)) == (
        ["calculator.py"],
        [],
        1,
    )
    assert "exited with 3" in result.err
    assert "+    return 2 * n" in project.run("diff").out


def test_a_formatter_that_is_added_later_buys_no_reply(project, server):
    project.calculator(suite="none").completed(CRAMPED)
    assert project.calculator(suite="none", format=SPACE_OUT).hornet("status").json["outdated"]
    project.completed()
    assert "+    return 2 * n" in project.run("diff").out and len(server.requests) == 1


def test_a_build_that_is_killed_while_formatting_buys_no_reply_again(project, server):
    project.calculator(suite="none", format=f"if grep -q '2.n' calculator.py; then sleep 1; fi; {SPACE_OUT}")
    server.say(CRAMPED)
    operations = project.run_folder() / "operations"

    def is_formatting():
        return sum("sleep" in path.read_text() for path in operations.glob("*.json")) == 2

    with project.start("build", "goal.yaml") as process:
        until(is_formatting)
        process.kill()
    assert project.hornet("resume").status == "completed"
    assert "+    return 2 * n" in project.run("diff").out and len(server.requests) == 1


@pytest.mark.parametrize("line", ["no-such-tidier . | cat", "python -m no_such_tidier .", "./tidy.sh"])
def test_a_missing_formatter_is_said_before_any_request(project, server, line):
    result = project.calculator(suite="none", files=None, checks=None, format=line).build()
    assert (result.status, server.requests) == ("waiting_for_user", [])
    assert f"The formatter `{line}` cannot run" in result.reason


def test_a_formatter_that_breaks_the_code_or_loses_something_is_not_followed(project):
    lines = ["echo 'def (' >> calculator.py", "sort notes.txt > notes.txt", "sed -i '2,$d' notes.txt"]
    notes = "Halve too.\nRound down.\nRefuse text.\n"
    project.write({"notes.txt": notes})
    keys = {"files": ["calculator.py", "notes.txt"], "cells": [{"task": "Double, and rewrite notes.txt."}]}
    reply = RIGHT + edit("notes.txt", notes + "Doubled.")
    result = project.calculator(suite="none", format=lines, **keys).completed(reply)
    assert (
        all(f"Not formatted: `{line}`" in result.err for line in lines[1:]) and result.json["removed"] == []
    )
    assert b" Refuse text.\n+Doubled.\n" in project.patch()


def test_an_agent_is_told_that_its_file_was_formatted(project, server):
    shop(project, format="sed -i 's/net\\*RATE/net * RATE/' shop/*.py")
    mended = change("net * RATE", "net + net * RATE // 100")
    project.completed(change("net + RATE", "net*RATE"), FINISH, mended, FINISH)
    assert "formatter" in last_said(server, 2) and "shop/prices.py" in last_said(server, 2)
