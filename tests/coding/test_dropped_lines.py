"""What a retyped file lacks goes back to the model, and is then a concern."""

import pytest

from support.project import edit
from support.verdicts import replace, stored, verdicts

OLD = "FROM base:111\nWORKDIR /srv\nCOPY . .\nUSER app\nEXPOSE 80\nCMD serve --quiet\n"
RIGHT = OLD.replace("111", "222")
SLIP = edit("Dockerfile", RIGHT.replace("USER app\n", ""))
CHECKS = [{"file": "Dockerfile", "contains": "222"}]


@pytest.fixture
def image(project):
    project.write({"Dockerfile": OLD})
    return project.manifest(goal="Use the next base.", files=["Dockerfile"], checks=CHECKS)


def kinds(result):
    return [concern["kind"] for concern in result.json["concerns"]]


@pytest.mark.parametrize(
    "repair", [edit("Dockerfile", RIGHT), replace("Dockerfile", "EXPOSE 80", "USER app\nEXPOSE 80")]
)
def test_the_model_is_told_and_puts_them_back(image, server, repair):
    result = image.completed(SLIP, repair)
    assert "without `USER app`, from line 4" in server.prompts[1]
    assert (kinds(result), stored(image, "tree")["Dockerfile"]) == ([], RIGHT.encode())


def test_a_model_that_insists_costs_one_more_request_and_leaves_a_concern_that_saved_work_keeps(
    image, server
):
    result = image.completed(SLIP, SLIP)
    assert (kinds(result), len(server.requests)) == (["dropped_lines"], 2)
    assert "`USER app`" in result.json["concerns"][0]["text"]
    checks = [*CHECKS, {"file": "Dockerfile", "contains": "serve"}]
    image.manifest(goal="Use the next base.", files=["Dockerfile"], checks=checks)
    assert kinds(image.completed()) == ["dropped_lines"]


def test_they_are_remembered_through_a_repair_of_something_else(image):
    wrong = edit("Dockerfile", OLD.replace("111", "333").replace("USER app\n", ""))
    result = image.completed(wrong, replace("Dockerfile", "FROM base:333", "FROM base:222"), "It is done.")
    assert kinds(result) == ["dropped_lines"]


def test_the_end_of_a_file_or_much_of_it_is_still_refused(image):
    losses = ["CMD serve --quiet\n", "WORKDIR /srv\nCOPY . .\nUSER app\n"]
    image.completed(
        *(edit("Dockerfile", RIGHT.replace(lost, "")) for lost in losses), edit("Dockerfile", RIGHT)
    )
    assert verdicts(image) == ["lost", "lost", "passed"]


def test_a_table_that_is_left_out_goes_back_too_and_is_then_one_concern(project, server):
    tables = [f"[tool.{name}]\nwidth = {width}\n" for width, name in enumerate("abcdef", 110)]
    project.write({"a.toml": "\n".join(tables)})
    project.manifest(goal="Widen b.", files=["a.toml"], checks=[{"file": "a.toml", "contains": "222"}])
    slip = edit("a.toml", "\n".join(tables[:3] + tables[4:]).replace("111", "222"))
    assert kinds(project.completed(slip, slip)) == ["removed"]
    assert "retyped without" in server.prompts[1]
