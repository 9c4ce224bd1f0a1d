import pytest

from hornet_pipeline.source.lines import Presence, presence
from hornet_pipeline.source.text_merge import merge_text

PRESENT, EDITED, ABSENT = Presence.PRESENT, Presence.EDITED, Presence.ABSENT
OLD = "def double(n):\n    return n\n"
FIXED = "def double(n):\n    return 2 * n\n"
TRIPLE = "\n\ndef triple(n):\n    return 3 * n\n"


@pytest.mark.parametrize(
    ("before", "after", "now", "expected"),
    [
        (OLD, FIXED, FIXED + "# mine\n", PRESENT),
        (OLD, FIXED, FIXED.replace("\n", "\r\n"), PRESENT),
        (OLD, FIXED, FIXED.replace(":\n", ':\n    """Twice."""\n'), PRESENT),
        (OLD, FIXED, OLD + "# mine\n", ABSENT),
        (OLD, FIXED, "# mine\n" + OLD, ABSENT),
        (OLD, FIXED, OLD + "\n\ndef other(n):\n    return 2 * n\n", EDITED),
        (OLD, FIXED, FIXED + "\n\ndef same(n):\n    return n\n", EDITED),
        (OLD, FIXED, FIXED.replace("2 * n", "n + n"), EDITED),
        (OLD, FIXED, "", EDITED),
        (OLD, FIXED, OLD.replace("return n", "return n  # mine"), ABSENT),
        (OLD, FIXED, OLD.replace("    ", "\t"), ABSENT),
        (OLD, FIXED, FIXED.replace("2 * n", "2 * n  # mine"), EDITED),
        (OLD, OLD + TRIPLE, OLD + "# mine\n", ABSENT),
        (OLD, OLD + TRIPLE, OLD + TRIPLE.replace("3 * n", "n * 3"), EDITED),
        (
            OLD + "A = 1\nB = 2\nC = 3\n",
            OLD + "A = 1\nB = 2\nC = 3\nD = 4\n",
            "D = 4\n" + OLD + "A = 1\n",
            EDITED,
        ),
        ("a\nb\nc\n", "a\nc\n", "z\na\nc\n", PRESENT),
        ("a\nb\nc\n", "a\nc\n", "a\nb\nc\nd\n", ABSENT),
        ("a\nb\nc\n", "a\nc\n", "a\nb!\nc\n", EDITED),
        ("a\nb\nc\n", "A\nb\nC\n", "A\nb\nc\n", EDITED),
        ("a\nb\nc\n", "A\nb\nC\n", "mine\nb\nc\n", ABSENT),
        ("", "size = 1\n", "size = 2\n", EDITED),
        ("", "size = 1\n", "[account]\n", ABSENT),
    ],
)
def test_whether_a_text_has_a_change(before, after, now, expected):
    assert presence(before.encode(), after.encode(), now.encode()) is expected


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        (b"a\nb\n# mine\n", b"a\nB\n", b"a\nB\n# mine\n"),
        (b"a\n# mine\nb\n", b"a\nB\n", b"a\n# mine\nB\n"),
        (b"A\nb\n", b"a\n", b"A\n"),
        (b"a\nb!\n", b"a\nB\n", None),
        (b"a\nb\nc\n", b"a\nb\nd\n", None),
        (b"a\n# mine\nb\n", b"AB\n", None),
        (b"a\nb\nc\n", b"a\nB", b"a\nB\nc\n"),
    ],
)
def test_edits_that_touch_merge_and_those_that_overlap_do_not(ours, theirs, expected):
    merged = merge_text("file", "a\nb\n", ours.decode(), theirs.decode(), joins_additions=False)
    assert merged == (expected and expected.decode())


def test_a_huge_rewritten_file_is_not_compared_line_by_line():
    before = b"".join(b"%d\n" % (number % 150) for number in range(100_000))
    assert presence(before, before[::-1], b"x\n" + before[:-9]) is EDITED
