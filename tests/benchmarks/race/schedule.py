"""The order of the runs, and the file that lets a race go on where it stopped."""

import json

MINI_TASKS = 3


def runs(problems, tools):
    """The tools take turns to go first, but for mini-swe-agent, which comes after all the others' runs."""
    turns = [tool for tool in ("hornet", "aider", "other") if tool in tools]
    order = []
    for problem in problems:
        order += [(problem, tool) for tool in turns]
        turns = turns[1:] + turns[:1]
    return order + [(problem, "mini") for problem in problems[:MINI_TASKS] if "mini" in tools]


def remaining(order, results):
    done = {(result["task"], result["tool"]) for result in results}
    return [(problem, tool) for problem, tool in order if (problem.id, tool) not in done]


def read(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()] if path.exists() else []


def append(path, result):
    with path.open("a", encoding="utf-8") as file:
        file.write(json.dumps(result) + "\n")
