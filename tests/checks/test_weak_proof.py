"""Goals whose checks cannot show that they are met."""

import pytest

from hornet_pipeline.checks.concerns import weak_proof
from hornet_pipeline.manifest.bounds import Bound
from hornet_pipeline.manifest.goal import Check
from support.project import RIGHT

MODELS = Check("a", "example", "f(1) == 1", author="model")
MEASURE = Check("m", "measure", "python bench.py", bounds=(Bound("falls_by", "50%"),))


@pytest.mark.parametrize(
    ("goal", "failing", "holding", "words"),
    [
        ("Speed up f.", ["f(1) == 1"], [], "no check measures a gain"),
        ("Speed up f.", ["f(1) == 1"], [MEASURE], "no check measures a gain"),
        ("Speed up f.", [MEASURE], [], None),
        ("Fix f.", [MODELS], ["f(0) == 0"], "one line that the model wrote: `f(1) == 1`"),
        ("Fix f.", [MODELS, Check("b", "example", "f(2) == 2", author="model")], [], None),
        ("Fix f.", [Check("t", "test", "test_f.py", author="model", source="assert 1")], [], None),
        ("Fix f.", ["f(1) == 1"], [MODELS], None),
        ("Refactor f.", [MODELS], [], None),
    ],
)
def test_what_cannot_prove_a_goal(changes, goal, failing, holding, words):
    change = changes.make(
        {"m.py": "def f(n): ...\n"}, {"m.py": "def f(n): return n\n"}, failing, holding, goal
    )
    concerns = [*weak_proof.unmeasured_speed(change), *weak_proof.one_model_written_line(change)]
    assert [words in concern.text for concern in concerns] == ([True] if words else [])


def test_a_speed_goal_with_no_measure_is_unproven(project):
    result = project.calculator(goal="Fix double, and make it faster.", suite="none").completed(RIGHT)
    assert [concern["kind"] for concern in result.json["concerns"]] == ["no_proof"]
    assert result.json["intent"]["deliver"] == ["speedup"] and "measure: " in result.reason
