"""A small model that fails to write a function is asked for several new bodies at a time."""

import pytest

from support.scripted import Say, samples

STUB = '''
def halve(n):
    """Half of n, rounded down, for any whole number.

    A negative number gives a negative half, and nought stays nought, as one would hope.
    """
    raise NotImplementedError
'''
WRONG = "\n    return n"


def body(code):
    return f"\n    return {code}"


@pytest.fixture
def stub(project, llama):
    llama.pages["/v1/models"]["data"][0]["meta"] = {"size": 10**9}
    checks = [{"example": "halve(8) == 4"}, {"example": "halve(20) == 10"}]
    project.write({"m.py": STUB})
    return project.manifest(goal="Implement halve.", files=["m.py"], checks=checks, suite="none")


def first_try(code="n"):
    return Say(f"{body(code)}\n```")


def kinds(result):
    return [concern["kind"] for concern in result.json["concerns"]]


def test_a_right_first_try_costs_one_request(stub, llama):
    assert (kinds(stub.completed(first_try("n // 2"))), len(llama.requests)) == ([], 1)


def test_two_samples_that_agree_are_clean_and_share_the_first_prompt(stub, llama):
    result = stub.completed(first_try(), samples(WRONG, body("n // 2"), body("n + 1"), body("n >> 1")))
    first, second = llama.requests
    assert kinds(result) == [] and b"n // 2" in stub.patch()
    assert (second["messages"], second["n"]) == (first["messages"], 4) and "\n```" in second["stop"]


def test_two_that_disagree_are_a_concern_that_names_the_input(stub):
    result = stub.completed(first_try(), samples(body("n // 2"), body("abs(n) // 2")))
    assert kinds(result) == ["disagreement"] and "halve(-8)" in result.json["concerns"][0]["text"]


def test_a_lone_pass_is_a_concern_after_two_more_requests(stub, llama):
    result = stub.completed(first_try(), samples(body("n // 2"), WRONG), *[samples(WRONG, WRONG)] * 2)
    assert (kinds(result), len(llama.requests)) == (["long_shot"], 4)


def test_repeats_raise_the_temperature_and_the_turns_end_it_until_a_resume(stub, llama):
    result = stub.build(first_try(), *[samples(WRONG, WRONG)] * 2, flags=["--cell-turns", "3"])
    assert result.status == "budget_exhausted"
    assert [request["temperature"] for request in llama.requests] == [0.2, 0.8, 1.0]
    llama.respond = lambda body_: samples(body("n // 2"), body("n >> 1"))
    assert stub.hornet("resume", "--cell-turns", "4").status == "completed" and len(llama.requests) == 4


def test_a_missing_import_is_repaired_instead(stub, llama):
    fixed = f"m.py\n```python\nimport math\n{STUB.replace('raise NotImplementedError', 'return math.floor(n / 2)')}```"
    stub.completed(first_try("math.floor(n / 2)"), fixed)
    assert "n" not in llama.requests[1]


def test_a_large_model_is_asked_for_a_repair(stub, llama):
    llama.pages["/v1/models"]["data"][0]["meta"] = {"size": 10**11}
    stub.completed(first_try(), first_try("n // 2"))
    assert "n" not in llama.requests[1]
