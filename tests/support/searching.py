"""A project with one bug, and a model that answers a search's requests."""

from support.scripted import dictated, samples

STATS = """
    LIMIT = 100


    def clamp(value):
        return min(value, LIMIT)


    def total(values):
        'The sum of the values, each at most LIMIT.'
        result = 1
        for value in values:
            result += clamp(value)
        return result


    def largest(values):
        best = values[0]
        for value in values:
            if value > best:
                best = value
        return best
"""
TESTS = """
    import unittest

    from stats import clamp, largest, total


    class T(unittest.TestCase):
        def test_clamp(self):
            assert (clamp(5), clamp(500)) == (5, 100)

        def test_total(self):
            assert total([2, 300]) == 102

        def test_total_of_three(self):
            assert total([4, 5, 6]) == 15

        def test_largest(self):
            assert largest([1, 9, 3]) == 9
"""
CHECKS = [{"test": "test_stats.py::T::test_total"}, {"test": "test_stats.py::T::test_total_of_three"}]


def mend_stats(project, **keys):
    """Under unittest, which starts several times faster than pytest."""
    return project.manifest(**{"goal": "Mend it.", "checks": CHECKS, "suite": "python -m unittest"} | keys)


def drawing(after, doubts=()):
    """Draws by the last line of the started reply, and else something useless. A scan raises the `doubts`."""

    def respond(body):
        if "grammar" in body:
            return dictated(body, doubts)
        above, _, start = body["messages"][-1]["content"].rpartition("\n")
        last = (start if start.strip() else above.rpartition("\n")[2]).strip()
        return samples(*next((draws for words, draws in after.items() if last.startswith(words)), [" pass"]))

    return respond
