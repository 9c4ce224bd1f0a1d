"""The agent strategy, through the command line."""

import base64
import json
from itertools import pairwise

import pytest

from support.agent import FINISH, FIX, call, change, extends, last_said, shop, together
from support.scripted import Say

SEARCH = call("search", pattern=r"def \w+")
READ = call("read_file", path="shop/prices.py")


@pytest.mark.main_path
def test_a_search_a_read_and_an_edit_in_one_conversation(project, server):
    thinking = Say(reasoning="I should look first.", tool_calls=READ.tool_calls)
    result = shop(project).completed(SEARCH, thinking, FIX, FINISH)
    assert (result.json["concerns"], result.json["usage"]["requests"]) == ([], 4)
    assert "shop/prices.py:4:def total(net):" in last_said(server, 1)
    assert "shop/prices.py, lines 1-5 of 5:\nRATE = 10" in last_said(server, 2)
    assert all(extends(later, earlier) for earlier, later in pairwise(server.requests))
    assistant, answer = server.requests[2]["messages"][-2:]
    assert (answer["role"], answer["tool_call_id"]) == ("tool", assistant["tool_calls"][0]["id"])
    assert "I should look first." in assistant.values()
    offered = [tool["function"]["name"] for tool in server.requests[0]["tools"]]
    assert " ".join(offered) == (
        "read_file search list_files edit write_file delete run request_file ask finish give_up"
    )
    assert b"+    return net + net * RATE // 100" in project.patch()


def test_only_finish_is_judged_and_its_failures_go_back(project, server):
    steps = [change("net + RATE", "net * RATE"), FINISH, change("net * RATE", "net * RATE // 100")]
    shop(project).completed(*steps, change("return net", "return net + net"), FINISH)
    assert "Not done" in last_said(server, 2) and "AssertionError: 2000" in last_said(server, 2)
    assert len(list(project.run_folder().glob("cells/*/jobs/*/verification/*.json"))) == 2


@pytest.mark.parametrize(
    ("protocol", "replies"),
    [
        (
            "text",
            [
                "Let me look.\nFIND RATE\nREAD shop/prices.py:4-5\nLIST shop\nRUN\n```sh\necho one\necho two\n```",
                "shop/prices.py\n```\n<<<<<<< SEARCH\n    return net + RATE\n=======\n"
                "    return net + net * RATE // 100\n>>>>>>> REPLACE\n```\nFINISH It is a percentage now.",
            ],
        ),
        (
            "json",
            [
                json.dumps(
                    {
                        "actions": [
                            {"action": "search", "pattern": "RATE"},
                            {"action": "read_file", "path": "shop/prices.py", "start_line": 4, "end_line": 5},
                            {"action": "list_files", "path": "shop"},
                            {"action": "run", "command": "echo one\necho two"},
                        ]
                    }
                ),
                json.dumps({"actions": [{"action": "edit", **FIX.tool_calls[0][1]}, {"action": "finish"}]}),
            ],
        ),
    ],
)
def test_the_other_protocols_carry_the_same_actions(project, server, protocol, replies):
    shop(project).completed(*replies, flags=["--protocol", protocol])
    first, second = server.requests
    for result in ("shop/prices.py:1:RATE = 10", "lines 4-5 of 5", "shop/cart.py", "one\ntwo\n(exit 0)"):
        assert result in last_said(server)
    assert [message["role"] for message in second["messages"]] == ["system", "user", "assistant", "user"]
    assert ("tools" in first, "response_format" in first) == (False, protocol == "json")


def test_every_call_of_a_reply_is_answered_and_finish_waits_for_one_in_which_nothing_failed(project, server):
    project.write({f"notes/{n}.txt": f"note {n}\n" for n in range(9)})
    reads = [call("read_file", path=f"notes/{n}.txt") for n in range(9)]
    long = call("run", command="seq 1 3000")
    missed = change("no such text", "x", "shop/cart.py")
    replies = together(*reads, long, call("teleport")), together(FINISH, FIX, missed), FINISH
    (concern,) = shop(project).completed(*replies).json["concerns"]
    said = last_said(server, 1)
    assert all(f"note {n}" in said for n in range(9)) and "\n1500\n" in said and "no tool `teleport`" in said
    for answer in ("Changed shop/prices.py", "is not in shop/cart.py", "Not checked yet"):
        assert answer in last_said(server)
    assert (concern["kind"], concern["path"]) == ("refused_edit", "shop/cart.py")


def test_edits_meet_the_same_rules_as_any_other(project, server):
    edits = [
        change("def total(net):", "def total(net)"),
        change("def cost(items):", "def other(items):", "shop/cart.py"),
        call("write_file", path="../outside.py", content="x = 1\n"),
        change("net", "gross"),
    ]
    shop(project).build(together(*edits), call("give_up", why="Stuck."))
    for refusal in ("Syntax error", "would lose cost", "may not change `../outside.py`", "at lines 4, 5"):
        assert refusal in last_said(server)


def test_text_is_replaced_to_the_letter_or_everywhere_and_a_file_of_its_own_is_rewritten(project):
    first = call(
        "write_file", path="shop/extra.py", content="def a():\n    return 1\n\n\ndef b():\n    return 2\n"
    )
    second = call("write_file", path="shop/extra.py", content="def a():\n    return 3\n")
    more = change(
        "return net + RATE\n", "return net + tax(net)\n\n\ndef tax(net):\n    return net * RATE // 100\n"
    )
    shop(project).completed(first, second, more, change("net", "amount", replace_all=True), FINISH)
    assert b"\n+def tax(amount):\n+    return amount" in project.patch()
    assert project.hornet("apply").code == 0
    assert project.read("shop/extra.py") == "def a():\n    return 3\n"
    assert "net" not in project.read("shop/prices.py")


def test_giving_up_ends_the_goal_with_the_reason_until_there_is_a_hint(project, server):
    result = shop(project).build(FIX, call("give_up", why="The rate's unit is unknown."))
    assert (result.code, result.status) == (1, "failed")
    assert "The model gave up: The rate's unit is unknown." in result.reason
    assert (project.hornet("resume").status, len(server.requests)) == ("failed", 2)
    assert project.hornet("hint", "goal", "--text", "It is per cent.").code == 0
    server.say(FINISH)
    assert project.hornet("resume").status == "completed"
    assert "It is per cent." in last_said(server) and extends(server.requests[2], server.requests[1])


def test_a_loop_is_pointed_out_and_then_ended(project, server):
    server.respond = lambda body: READ
    result = shop(project).build()
    assert (result.status, len(server.requests), "loops" in result.reason) == ("failed", 5, True)
    assert "You have done this before" in last_said(server, 2)


def test_a_goal_with_nothing_to_do_costs_one_request(project, server):
    result = shop(project, checks=[{"run": "true"}]).build(call("finish", summary="It is so already."))
    assert (result.status, "It is so already." in result.reason) == ("no_change", True)


def test_a_question_waits_and_nothing_before_it_is_lost(project, server):
    asking = together(
        FIX, call("run", command="date +%N > shop/stamp.txt"), call("ask", question="Round down?")
    )
    assert shop(project).build(asking).status == "waiting_for_user"
    project.hornet("answer", "goal", "q-1", "--text", "Yes, down.")
    server.say(FINISH)
    receipts = project.folder.glob(".hornet/workspace/goals/*/receipts/*.json")
    [receipt] = [path.read_text() for path in receipts if "stamp.txt" in path.read_text()]
    stamp = base64.b64decode(json.loads(receipt)["changed"]["shop/stamp.txt"][1]).decode()
    assert (project.hornet("resume").status, len(server.requests)) == ("completed", 2)
    assert "The user says: Yes, down." in last_said(server)
    assert f"+{stamp}" in project.run("diff").out, "the command ran again"


def test_old_results_give_way_in_a_few_large_steps(project, server):
    project.write({f"notes/{n}.txt": f"start of {n}\n" + "some words\n" * 110 for n in range(24)})
    reads = [call("read_file", path=f"notes/{n}.txt") for n in range(24)]
    again = call("read_file", path=".hornet/attempts/2")
    shop(project, limits={"context_chars": 14_000}).completed(FIX, *reads, again, FINISH)
    sizes = [len(prompt) for prompt in server.prompts]
    steps = sum(not extends(later, earlier) for earlier, later in pairwise(server.requests))
    assert max(sizes) <= 14_000 and 1 <= steps <= 5
    assert "start of 0" not in server.prompts[-2] and ".hornet/attempts" in server.prompts[-2]
    assert "start of 0" in last_said(server)
    assert all("RATE is a percentage" in prompt for prompt in server.prompts)


def test_limits_suit_the_agent_unless_the_user_has_set_them(project, server):
    looks = [call("search", pattern=f"word{n}") for n in range(20)]
    result = shop(project, limits={"cell_turns": 10}).build(FIX, *looks, FINISH)
    assert (result.status, len(server.requests)) == ("budget_exhausted", 10)
    assert "Its work on shop/prices.py is kept" in result.reason
    assert shop(project).completed().json["usage"]["requests"] == 22


def test_unfinished_work_is_carried_to_changed_source_and_is_not_taken_for_done(project, server):
    shop(project).build(FIX, flags=["--max-turns", "1"])
    project.write({"shop/new.py": "VERSION = 2\n"})
    project.completed(FINISH, flags=["--max-turns", "5"])
    assert "Earlier work has changed shop/prices.py" in server.prompts[-1]
    assert len(server.requests) == 2


def test_a_missing_deliverable_goes_back_once(project, server):
    goal = "RATE is a percentage. Mend that, and add a changelog entry."
    result = shop(project, goal=goal, files=None).completed(FIX, FINISH, FINISH)
    assert "The checks pass, but" in last_said(server) and "changelog" in last_said(server)
    assert [concern["kind"] for concern in result.json["concerns"]] == ["missing"]


def test_a_reply_that_makes_up_a_calls_result_is_cut_after_the_call(project, server):
    def tagged(name, **arguments):
        return f"<tool_call>{json.dumps({'name': name, 'arguments': arguments})}</tool_call>"

    made_up = "The search shows that RATE is set in shop/tax.py, so I will change it there. " * 4
    quoting = "# </tool_call>\n" + "# More text.\n" * 30
    first = tagged("write_file", path="shop/notes.py", content=quoting) + "\nAnd I look for RATE.\n"
    invented = first + tagged("search", pattern="RATE") + made_up + tagged("delete", path="shop/cart.py")
    result = shop(project).completed(invented, FIX, FINISH)
    said = next(message for message in server.requests[1]["messages"] if message["role"] == "assistant")
    assert [each["function"]["name"] for each in said["tool_calls"]] == ["write_file", "search"]
    assert "tax.py" not in server.prompts[1]
    assert result.json["changed"] == ["shop/notes.py", "shop/prices.py"]
