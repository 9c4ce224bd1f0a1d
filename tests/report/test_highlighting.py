import pytest

from hornet_pipeline.report.highlighting import MAX_ROWS, diffs
from hornet_pipeline.source.store import FILE, Content, Store
from hornet_pipeline.source.tree import Tree


@pytest.fixture
def diff(tmp_path):
    store = Store(tmp_path / "store")
    store.create()

    def diff(old, new, path="m.py"):
        base = store.put([("kept", Content(FILE, b""))])
        start = Tree(store, base, base)
        before, after = start.with_files({path: old}), start.with_files({path: new})
        [found] = diffs((before, after, change) for change in after.changes_from(before))
        return found

    return diff


def rows(found):
    return [(row.kind, row.old, row.new, "".join(text for _, text in row.tokens)) for row in found.rows]


def test_a_hunk_inside_a_string_is_coloured_as_one(diff):
    old = b'"""\n' + b"text\n" * 9 + b'if old\n"""\n'
    found = diff(old, old.replace(b"old", b"new"))
    assert rows(found)[0][0] == "gap" and ("added", None, 11, "if new") in rows(found)
    assert {name for row in found.rows for name, _ in row.tokens} == {"string"}


def test_files_as_people_save_them_give_the_same_rows(diff):
    old, new = "# coding: latin-1\n\nx = 'é'\n", "# coding: latin-1\n\nx = 'è'\n"
    saved = diff(*(text.replace("\n", "\r\n").encode("latin-1") for text in (old, new)))
    assert rows(saved)[2:] == [("removed", 3, None, "x = 'é'"), ("added", None, 3, "x = 'è'")]
    assert rows(diff(b"\xef\xbb\xbfa\rb\n-- c", b"\xef\xbb\xbfa\rb\n++ d", "a.txt")) == [
        ("kept", 1, 1, "a\\rb"),
        ("removed", 2, None, "-- c"),
        ("added", None, 2, "++ d"),
    ]


def test_new_deleted_binary_and_huge_files(diff):
    assert (diff(None, b"").note, diff(b"a\n", None).note, diff(b"\0a", b"\0b").note) == (
        "new",
        "deleted",
        "binary",
    )
    huge = diff(None, b"line\n" * (MAX_ROWS + 5), "a.txt")
    assert (huge.added, len(huge.rows), huge.left_out) == (MAX_ROWS + 5, MAX_ROWS, 5)
