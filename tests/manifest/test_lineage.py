import pytest

from hornet_pipeline.errors import BadInput
from hornet_pipeline.manifest.goal import Limits, Models
from hornet_pipeline.manifest.load import load

FIRST = """goal: a
source: src
files: a.py
suite: make check
python: env/bin/python
setup: [make]
include: [version.py]
model: {name: small, verifier: large}
worker: box
limits: {max_turns: 2}
"""


def last(folder, **manifests):
    (folder / "src").mkdir()
    for name, text in manifests.items():
        (folder / f"{name}.yaml").write_text(text)
    return load(folder / f"{name}.yaml", folder)


def test_settings_pass_down_a_chain_unless_they_are_set(tmp_path):
    second = "goal: b\nparent: first.yaml\nmodel: medium\nsetup: []\nsuite: none"
    goal = last(tmp_path, first=FIRST, second=second, third="goal: c\nparent: second.yaml\npython:")
    assert (goal.source, goal.python, goal.include, goal.worker) == (
        "src",
        "env/bin/python",
        ("version.py",),
        "box",
    )
    assert (goal.suite, goal.setup, goal.model) == ("none", (), Models("medium", verifier="large"))
    assert (goal.files, goal.limits) == ((), Limits())


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("parent: second.yaml", "cycle: second.yaml -> second.yaml"),
        ("parent: first.yaml\nsource: .", "has its parent's source, src"),
        ("parent: first.yaml\nname: First", "both named First"),
        ("parent: frist.yaml", "parent does not exist"),
    ],
)
def test_mistakes_in_a_chain(tmp_path, lines, message):
    with pytest.raises(BadInput, match=message):
        last(tmp_path, first=FIRST, second=f"goal: b\n{lines}")
