"""The reviewer can send work back once, or add a concern, and no more."""

from support.agent import FINISH, FIX, change, last_said, shop
from support.project import RIGHT, WRONG, double

WITH_REVIEWER = {"model": {"protocol": "native"}}
OBJECTION = "PROBLEM: The result is rounded down without a word."
REMARK = change("// 100", "// 100  # rounded down")


def test_it_is_on_with_the_agent_and_sees_only_the_goal_and_the_diff(project, server):
    result = shop(project, **WITH_REVIEWER).completed(FIX, FINISH, "OK")
    assert (result.json["concerns"], result.json["usage"]["requests"]) == ([], 3)
    review = server.prompts[-1]
    assert "RATE is a percentage" in review and "+    return net + net * RATE // 100" in review
    assert "Done." not in review and "cost(" not in review and "tools" not in server.requests[-1]


def test_work_that_is_sent_back_and_mended_is_clean(project, server):
    result = shop(project, **WITH_REVIEWER).completed(
        FIX, FINISH, OBJECTION, REMARK, FINISH, "PROBLEM: none."
    )
    assert "rounded down without a word" in last_said(server, 3)
    assert result.json["concerns"] == [] and b"# rounded down" in project.patch()


def test_a_second_objection_is_a_concern_that_outlasts_a_rebuild(project, server):
    result = shop(project, **WITH_REVIEWER).completed(
        FIX, FINISH, OBJECTION, REMARK, FINISH, "PROBLEM: Still so."
    )
    assert [(each["kind"], each["text"]) for each in result.json["concerns"]] == [
        ("review", "The reviewer objects: Still so.")
    ]
    project.write({"notes.txt": "New.\n"})
    assert (project.completed().json["concerns"], len(server.requests)) == (result.json["concerns"], 6)


def test_an_agent_that_stands_by_its_work_is_not_reviewed_twice(project, server):
    result = shop(project, **WITH_REVIEWER).completed(FIX, FINISH, OBJECTION, FINISH)
    assert (result.json["unproven"], len(server.requests)) == (True, 4)


def test_it_never_sees_work_that_fails_so_it_cannot_pass_it(project, server):
    server.respond = lambda body: "OK" if body.get("model") == "critic" else WRONG
    result = project.calculator(suite="none", model={"reviewer": "critic"}, limits={"cell_turns": 2}).build()
    assert result.status == "budget_exhausted"
    assert not any(body.get("model") == "critic" for body in server.requests)


def test_a_named_reviewer_works_with_direct_too(project, server):
    project.calculator(suite="none", model={"reviewer": "critic"})
    result = project.completed(double("return n + n"), "PROBLEM: Use multiplication.", RIGHT, "OK")
    assert [body.get("model") for body in server.requests] == [None, "critic", None, "critic"]
    assert "Use multiplication." in server.prompts[2]
    assert result.json["concerns"] == [] and b"2 * n" in project.patch()
