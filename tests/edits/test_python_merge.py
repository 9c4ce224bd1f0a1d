import pytest

from hornet_pipeline.edits.merging import merge_definitions

BASE = "from os import sep\n\nA = 1\n\n\ndef f():\n    return 1\n"
G, H = "\n\n# Why.\ndef g():\n    return 2\n", "\n\ndef h():\n    return 3\n"
CHANGED = BASE.replace("return 1", "return 0")


def importing(line, text=BASE):
    return text.replace("sep\n", f"sep{line}\n")


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("ours", "theirs", "merged"),
    [
        (BASE + G, BASE + H, BASE + G + H),
        (BASE + H, CHANGED, CHANGED + H),
        (CHANGED, BASE + G, CHANGED + G),
        (CHANGED + G, CHANGED + G + H, CHANGED + G + H),
        (importing("\nimport re") + G, importing("\nimport io"), importing("\nimport re\nimport io") + G),
        (importing(", name"), importing(", path"), importing(", name\nfrom os import path")),
    ],
)
def test_merges(ours, theirs, merged, ending):
    base, ours, theirs, merged = (
        text.replace("\n", ending).encode() for text in (BASE, ours, theirs, merged)
    )
    assert merge_definitions("a.py", base, ours, theirs) == merged


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (CHANGED, BASE.replace("return 1", "return 5")),
        (BASE + H, BASE + H.replace("3", "4")),
        (BASE.partition("def")[0], CHANGED),
        (BASE + G, BASE.partition("def")[0]),
        (BASE + G, BASE.replace("A = 1", "A = 2") + H),
        (BASE + G, BASE + H + "\n# A remark.\n"),
        (BASE + "h = 1\n", BASE + H),
        (importing("\nfrom a import x"), importing("\nfrom b import x")),
        (BASE + G, BASE + "def ("),
        (BASE + G, BASE + "\0"),
    ],
)
def test_real_conflicts_and_other_changes_do_not(ours, theirs):
    assert merge_definitions("a.py", BASE.encode(), ours.encode(), theirs.encode()) is None
