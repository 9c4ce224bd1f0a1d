"""The race's own logic, on a made-up task and a scripted model."""

import random
import sys
from contextlib import closing

import httpx
import pytest
from benchmarks.npm_bugs import syntax
from benchmarks.race import cache, problems, schedule, summary, tools
from benchmarks.race.proxy import Proxy

from support.project import Project, edit
from support.scripted import Raw, Say

pytestmark = pytest.mark.slow

PROMPT = '''def half(n):
    """Half of n, rounded down.
    >>> half(4)
    2
    half(8) => 4
    half(n) == n // 2
    half(3) is a small number
    """
'''
EXAMPLES = ("half(4) == 2", "half(8) == 4")
HIDDEN = "def check(candidate):\n    assert candidate(5) == 2\n"
HALF = problems.Problem("Made/1", "half", PROMPT, PROMPT + "    return n // 2\n", HIDDEN, EXAMPLES)


@pytest.fixture(autouse=True)
def install_nothing(monkeypatch, bare_environment):
    monkeypatch.setattr(cache, "environment", lambda name: bare_environment)


def result(task, tool, hidden, exit=0):
    facts = {"seconds": 60, "visible": hidden, "requests": [[100 if tool == "hornet" else 1000, 10]]}
    return {"task": task, "tool": tool, "exit": exit, "hidden": hidden} | facts


def test_only_literal_examples_are_taken():
    assert problems.examples_in(PROMPT, "half") == EXAMPLES


def test_a_solution_that_exits_passes_nothing():
    assert problems.judge(HALF, HALF.reference) == (True, True)
    assert problems.judge(HALF, "raise SystemExit") == (False, False)


def test_hornet_is_judged_by_tests_that_it_never_saw(server, tmp_path):
    server.say(Say(edit("solution.py", "def half(n):\n    return n / 2"), usage=321))
    proxy = Proxy(server.url, None, tmp_path / "s", llama=False)
    Project(tmp_path / "run/project").write({".hornet.yaml": "suite: none"})
    found = tools.run("hornet", HALF, proxy, "m", tmp_path / "run", 120)
    assert (found["exit"], found["visible"], found["hidden"]) == (0, True, False)
    assert [tokens for tokens, _ in found["requests"]] == [321]
    assert "candidate(5)" not in server.prompts[0]


def test_the_proxy_passes_pages_on_and_hangs_up_when_closed(server, tmp_path):
    server.pages["/props"] = {"real": True}
    server.say(Say("word", end="pings"))
    with closing(Proxy(server.url, "secret", tmp_path / "s", llama=False)) as proxy:
        assert httpx.get(f"http://127.0.0.1:{proxy.port}/props").json() == {"real": True}
        with httpx.stream("POST", f"{proxy.url}/chat/completions", json={"messages": []}) as reply:
            lines = reply.iter_lines()
            next(line for line in lines if "word" in line)
            proxy.close()
            assert server.hung_up.wait(20)
    assert [count.output for count in proxy.counts] == [1]
    assert server.hits[-1][2]["Authorization"] == "Bearer secret"


def test_the_proxy_counts_requests_that_are_no_chat(server, tmp_path):
    server.pages["/completion"] = {"content": "a", "timings": {"prompt_n": 7, "predicted_n": 2}}
    server.say(Raw([{"content": "a"}, {"content": "b"}]), Raw({"prompt_eval_count": 5, "eval_count": 3}))
    with closing(Proxy(server.url, None, tmp_path / "s", llama=False)) as proxy:
        for path in ("completion", "infill", "api/generate"):
            httpx.post(f"http://127.0.0.1:{proxy.port}/{path}", json={"prompt": ""})
    assert [(count.input, count.output) for count in proxy.counts] == [(7, 2), (0, 2), (5, 3)]


def test_a_fault_in_javascript_changes_one_line_and_a_test_can_be_held_back():
    code = b"function f(a) {\n  return a + '\xc3\xa9';\n}\n"
    (function,) = syntax.functions_in("f.js", code)
    assert syntax.planted(code, function, random.Random(0)) == (code.replace(b"+", b"-"), 2)
    files = {"f.test.js": b"test('one', () => {});\ntest('two', () => {});\n"}
    assert syntax.without_tests(files, ["f.test.js::one"]) == {"f.test.js": b"\ntest('two', () => {});\n"}


def test_a_peer_reaches_the_proxy_and_not_the_server(server, tmp_path, monkeypatch):
    server.pages["/props"] = {"real": True}
    script = (
        "import sys, urllib.request as u; print(u.urlopen(f'http://127.0.0.1:{sys.argv[1]}/props').read())"
    )

    def peer(problem, proxy, model, folder):
        commands = (["python", "-c", script, str(port)] for port in (proxy.port, server.port))
        return [tools.sandboxed(sys.prefix, command, proxy, folder) for command in commands]

    monkeypatch.setitem(tools.TOOLS, "peer", peer)
    proxy = Proxy(server.url, None, tmp_path / "s", llama=False)
    assert tools.run("peer", HALF, proxy, "m", tmp_path / "run", 120)["exit"] == 1
    output = (tmp_path / "run/output.txt").read_text()
    assert output.count('"real"') == 1 and "Connection refused" in output


def test_the_order_alternates_and_a_race_goes_on_where_it_stopped(tmp_path):
    two = [HALF, problems.Problem("Made/2", "", "", "", "", ())]
    schedule.append(tmp_path / "results", result("Made/1", "hornet", True))
    left = schedule.remaining(schedule.runs(two, tools.TOOLS), schedule.read(tmp_path / "results"))
    assert [f"{problem.id[-1]} {tool}" for problem, tool in left] == [
        *("1 aider", "2 aider", "2 hornet"),
        *("1 mini", "2 mini"),
    ]


def test_the_table_counts_whole_pairs_and_only_completed_goals():
    results = [result(1, "hornet", True), result(1, "aider", False)]
    results += [
        result(2, "hornet", True, exit=1),
        result(2, "aider", True, exit=None),
        result(3, "hornet", True),
    ]
    table = summary.table(results)
    assert "| 1 of 2 (9% to 91%) | 1 of 2 (9% to 91%) |" in table
    assert "best unfinished attempt | 2 | 1 |" in table
    assert "| Exit 0 while a visible check fails | 0 | 1 |" in table
    assert "| Input tokens a request | 0.10 |" in table


def test_statistics_agree_with_worked_values():
    assert summary.wilson(10, 20) == pytest.approx((0.2993, 0.7007), abs=1e-4)
    assert summary.mcnemar(8, 1) == pytest.approx(20 / 512)
    assert summary.mcnemar(0, 0) == 1
