"""A strategy is one file and one row, and gets resuming, budgets and reports for nothing."""

import json

from hornet_pipeline import Project
from hornet_pipeline.coding.strategies import STRATEGIES
from support.agent import FIX, call, shop, together
from support.front_ends import in_this_process
from support.project import RIGHT, WRONG, double, edit
from support.scripted import samples


def test_a_new_strategy_draws_samples_stops_and_resumes(project, server, monkeypatch):
    monkeypatch.setitem(STRATEGIES, "best-of-three", "support.best_of_three:BestOfThree")
    server.say(samples(WRONG, "No idea.", WRONG), samples(double("return 0"), RIGHT, double("return -n")))
    root = in_this_process(project.calculator(suite="none"), monkeypatch).root
    assert (
        Project(root, strategy="best-of-three", max_turns=1).build("goal.yaml").status == "budget_exhausted"
    )
    resumed = Project(root, max_turns=2).resume()
    assert (resumed.status, resumed.usage.requests) == ("completed", 2)
    assert [request["n"] for request in server.requests] == [3, 3]

    (job,) = project.run_folder().glob("cells/*/jobs/*")
    outcomes = [json.loads(path.read_bytes()) for path in sorted(job.glob("outcomes/*"))]
    assert [outcome["kind"] for outcome in outcomes] == [
        "candidate",
        "refused",
        "duplicate",
        *["candidate"] * 3,
    ]
    assert [(outcome["id"], outcome["sample"]) for outcome in outcomes[2:4]] == [(3, 2), (4, 0)]
    judged = sorted(path.stem for path in job.glob("verification/*"))
    assert judged == ["attempt-0001", "attempt-0005", "attempt-0006"]
    assert [project.hornet(command).code for command in ("verify", "report", "apply")] == [0, 0, 0]


def test_a_saved_reply_is_applied_by_the_strategy_that_asked_for_it(project, server):
    assert (
        shop(project).build(together(FIX, call("ask", question="Round down?"))).status == "waiting_for_user"
    )
    project.hornet("answer", "goal", "q-1", "--text", "Yes.")
    server.say(edit("shop/prices.py", "def total(net):\n    return net + net * RATE // 100"))
    assert project.hornet("resume", "--strategy", "direct").status == "completed"
    outcomes = [json.loads(path.read_bytes()) for path in sorted(project.run_folder().rglob("outcomes/*"))]
    assert [(each["strategy"], each["kind"]) for each in outcomes] == [
        ("agent", "worked"),
        ("direct", "candidate"),
    ]


def test_an_unknown_strategy_is_refused_with_the_known_ones(project):
    refused = project.calculator().build(flags=["--strategy", "guess"])
    assert (refused.code, "direct" in refused.reason) == (2, True)
