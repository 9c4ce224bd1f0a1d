"""A strategy that Hornet does not ship. tests/coding/test_strategies.py adds its row to the table."""

from hornet_pipeline.coding.strategy import Accept, Apply, Ask, Judge, Strategy


class BestOfThree(Strategy):
    """Applies all its samples first, and then judges them from the last to the first."""

    def next_step(self, tree, conditions):
        if tree.unapplied:
            return Apply(tree.unapplied[0])
        for attempt in reversed(tree.attempts):
            if attempt.passed:
                return Accept(attempt)
            if attempt.awaits_verdict:
                return Judge(attempt)
        return Ask("three samples", temperature=0.9, samples=3)
