"""The reviewer can send work back once, or add a concern, and no more."""

from support.agent import FINISH, FIX, change, last_said, shop
from support.project import RIGHT, WRONG, double

WITH_REVIEWER = {"model": {"protocol": "native"}}
OBJECTION = "PROBLEM: The result is rounded down without a word."
REMARK = change("// 100", "// 100  # rounded down")


def test_it_sees_only_the_goal_and_the_diff_and_work_that_is_sent_back_and_mended_is_clean(project, server):
    result = shop(project, **WITH_REVIEWER).completed(
        FIX, FINISH, OBJECTION, REMARK, FINISH, "PROBLEM: none."
    )
    review = server.prompts[2]
    assert "RATE is a percentage" in review and "+    return net + net * RATE // 100" in review
    assert "Done." not in review and "cost(" not in review and "tools" not in server.requests[2]
    assert result.json["usage"]["requests"] == 6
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


def test_a_named_reviewer_works_with_direct_too_and_never_sees_work_that_fails(project, server):
    project.calculator(suite="none", model={"reviewer": "critic"})
    result = project.completed(WRONG, double("return n + n"), "PROBLEM: Use multiplication.", RIGHT, "OK")
    assert [body.get("model") for body in server.requests] == [None, None, "critic", None, "critic"]
    assert "Use multiplication." in server.prompts[3]
    assert result.json["concerns"] == [] and b"2 * n" in project.patch()
