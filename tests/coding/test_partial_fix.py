"""A repair that leaves other tests failing."""

from support.project import edit, unittest_file

CODE = {
    "sizes.py": "def clamp(n):\n    return n\n\n\ndef half(n):\n    return n\n",
    "test_sizes.py": """
        import unittest

        from sizes import clamp, half


        class T(unittest.TestCase):
            def test_low(self):
                self.assertEqual((clamp(-1), clamp(-7)), (0, 0))

            def test_high(self):
                self.assertEqual(clamp(12), 9)

            def test_within(self):
                self.assertEqual(clamp(3), 3)

            def test_half(self):
                self.assertEqual(half(clamp(20)), 4)
    """,
}
LOW, HIGH, HALF = (f"test_sizes.py::T::test_{name}" for name in ("low", "high", "half"))
SAME = "test_same.py::T::test_same"
AS_BEFORE = {"test_same.py": unittest_file("sizes", "test_same", "clamp(3) == object(), object()")}
WRONG_END = edit("sizes.py", "def clamp(n):\n    return n if 0 <= n <= 9 else 0")
BOTH_ENDS = edit("sizes.py", "def clamp(n):\n    return min(max(n, 0), 9)")


def sizes(project, check, suite="python -m unittest"):
    return project.write(CODE).manifest(goal="Mend it.", files=["sizes.py"], checks=[check], suite=suite)


def test_only_a_test_that_fails_in_a_new_way_in_the_changed_function_is_a_concern(project):
    suite = "python -m pytest"  # the others here have unittest
    result = sizes(project.write(AS_BEFORE), {"test": LOW}, suite).completed(WRONG_END).json
    [concern] = result["concerns"]
    assert (concern["kind"], concern["path"]) == ("partial_fix", "sizes.py")
    assert [test in concern["text"] for test in (SAME, HALF, HIGH)] == [False, False, True]
    assert sorted(result["still_failing"]) == [SAME, HALF, HIGH]


def test_a_test_that_fails_as_it_did_or_in_another_function_is_only_listed(project):
    result = sizes(project.write(AS_BEFORE), {"test": LOW}).completed(BOTH_ENDS).json
    assert (result["concerns"], sorted(result["still_failing"])) == ([], [SAME, HALF])
    assert f"Still failing: {', '.join(result['still_failing'])}\n" in project.run("status", "goal").out


def test_a_goal_that_is_not_about_failing_tests_is_not_held_to_them(project):
    result = sizes(project, {"example": "clamp(-5) == 0"}).completed(WRONG_END).json
    assert (result["concerns"], sorted(result["still_failing"])) == ([], [HALF, HIGH])
