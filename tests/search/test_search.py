"""The search strategy, through the command line."""

from hornet_pipeline.checks.testing import versions
from support.front_ends import in_this_process
from support.project import edit, unittest_file
from support.scripted import dictated, samples
from support.searching import CHECKS, drawing, mend_stats


def test_draws_at_the_suspect_function_are_screened_and_the_bug_is_never_shown(stats, llama, monkeypatch):
    monkeypatch.setattr(versions, "_LEAST_SECONDS", 2)
    hangs = "    result = __import__('time').sleep(999)"
    llama.respond = drawing({"'The sum": ["    result = 2", hangs, "    result = (", "    result = 0"]})
    mend_stats(stats, strategy="search").write({".hornet.yaml": "format: sed -i 's/= 0$/= int()/' stats.py"})
    result = in_this_process(stats, monkeypatch).build("goal.yaml")
    assert (result.status, result.strategy, result.concerns) == ("completed", "search", [])
    assert b"-    result = 1\n+    result = int()\n" in stats.patch()
    first = llama.requests[1]  # after a scan
    assert (first["n"], first["stop"], first["messages"][-1]["role"]) == (4, ["\n"], "assistant")
    assert "result = 1" not in llama.prompts[1] and "total([2, 300]) == 102" in llama.prompts[1]
    # After a bare line break, a model takes the function to be over.
    assert first["messages"][-1]["content"].endswith("LIMIT.'\n   ")
    assert len(list(stats.run_folder().glob("cells/*/jobs/*/verification/*.json"))) == 1


def test_a_plain_server_gets_plain_seeded_requests_that_count_and_resume(stats, server):
    server.respond = lambda body: "```python\nresult = 0\n```" if len(server.requests) > 2 else "pass"
    stopped = stats.build(flags=["--strategy", "search", "--cell-turns", "2"])
    assert (stopped.status, "None of" in stopped.reason) == ("budget_exhausted", True)
    assert "<MISSING>" in server.prompts[0] and "stop" not in server.requests[0]
    assert stats.hornet("resume", "--cell-turns", "20").status == "completed"
    assert len({body["seed"] for body in server.requests}) == len(server.requests)


def test_auto_turns_to_search_when_a_small_model_copies(stats, llama):
    llama.say("def clamp(value):\n    return min(value, LIMIT)\n```")
    llama.respond = drawing({"'The sum": ["    result = 0"]})
    result = stats.run("build", "goal.yaml")
    assert result.code == 0 and "search, as a small request did not do" in result.err
    assert "planner" not in result.err and "def total" in llama.prompts[0]
    assert llama.requests[0]["messages"][-1]["content"].startswith("stats.py\n```python")


def test_partial_progress_is_built_on(project, llama):
    code = "def sizes(a, b):\n    wide = a - 1\n    high = b - 1\n    return wide, high\n"
    checks = [{"example": "sizes(4, 7)[0] == 8"}, {"example": "sizes(3, 6)[1] == 12"}]
    project.write({"m.py": code}).manifest(
        goal="Double both.", files=["m.py"], checks=checks, strategy="search"
    )
    llama.respond = drawing({"def sizes": ["    wide = a * 2"], "wide = a": ["    high = b * 2"]})
    project.completed()
    assert project.hornet("apply").code == 0
    assert project.read("m.py") == code.replace("- 1", "* 2")


def test_the_needless_parts_of_a_redrawn_body_are_dropped(stats, llama):
    body = (
        "    result = 0\n    for value in list(values):\n        result += clamp(value)\n    return result\n"
    )

    def respond(request):
        if "grammar" in request:
            return dictated(request)
        return samples(body if "\n\n\n" in request["stop"] else "    pass")

    llama.respond = respond
    stats.completed(flags=["--strategy", "search"])
    assert b"+    result = 0" in stats.patch() and b"list(values)" not in stats.patch()


def test_two_passing_candidates_that_disagree_are_a_concern_that_names_the_input(project, llama):
    project.write({"m.py": "def scale(n):\n    return n - 1\n"})
    project.manifest(
        goal="Mend it.", files=["m.py"], checks=[{"example": "scale(3) == 9"}], strategy="search"
    )
    llama.respond = drawing({"def scale": ["    return n * n", "    return n + n + n"]})
    (concern,) = project.completed().json["concerns"]
    assert concern["kind"] == "disagreement" and "they disagree: scale(" in concern["text"]
    assert b"+    return n * n" in project.patch()


def test_a_reply_that_types_out_the_test_is_stopped(stats, llama):
    filler = "\n        assert ".join(f"total([{n}, 1]) == {n + 1}" for n in range(20))
    test = unittest_file("stats", "test_total", filler)
    stats.write({"test_stats.py": test})
    llama.can.add("tools")
    mend_stats(stats, files=["stats.py"], checks=CHECKS[:1], strategy="direct")
    fix = edit("stats.py", "def total(values):\n    return sum(map(clamp, values))")
    stats.completed(edit("test_stats.py", test[test.index("class") :]), fix)
    assert "only repeated code that is read only" in llama.prompts[1]


def test_of_two_that_pass_the_one_that_changes_less_behaviour_is_taken(project, llama):
    project.write({"m.py": "def size(n):\n    return n\n"})
    project.manifest(
        goal="Mend it.", files=["m.py"], checks=[{"example": "size(-3) == 3"}], strategy="search"
    )
    llama.respond = drawing({"def size": ["    return -n", "    return max(n, -n)"]})
    project.completed()
    assert b"max(n, -n)" in project.patch()
