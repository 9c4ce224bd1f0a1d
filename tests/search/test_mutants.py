"""Where coverage cannot tell functions apart, a small edit that mends the test can."""

from support.searching import drawing

STEPS = "".join(f"def step{n}(text):\n    return step{n + 1}(text.lower())\n\n\n" for n in range(6))
LAST = "def step6(text):\n    size = len(text)\n    return size > 2\n"
TEST = """
    import unittest

    from m import step0


    class T(unittest.TestCase):
        def test_step0(self):
            assert step0("ab")

        def test_short(self):
            assert not step0("a")
"""


def test_the_search_starts_where_an_edit_mends_the_test_and_doubts_an_edit_that_the_model_did_not_choose(
    project, llama
):
    project.write({"m.py": STEPS + LAST, "test_m.py": TEST})
    project.manifest(
        goal="Mend it.", checks=[{"test": "test_m.py::T::test_step0"}], suite="python -m unittest"
    )
    llama.respond = drawing({})
    result = project.build(flags=["--strategy", "search", "--cell-turns", "1"])
    assert "return size > 2" in llama.requests[0]["grammar"]
    assert b"+    return size >= 2\n" in project.patch()
    assert [concern["kind"] for concern in result.json["concerns"]] == ["long_shot"]
