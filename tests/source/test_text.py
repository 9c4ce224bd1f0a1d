import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hornet_pipeline.languages.python.syntax import parse_python
from hornet_pipeline.source.text import Unstorable, shown, stored

PARTS = [b"a", b"b", b" ", b"\n", b"\r\n", b"\r", b"\x0c", b"\xe9", b"\xff", b"\xc3\xa9", b"\xe2\x80\xa8"]
HEADS = [b"", b"\xef\xbb\xbf", b"# coding: latin-1\n", b"# coding: utf-16\n", b"# coding: hex\n"]


@pytest.mark.parametrize(
    ("path", "data", "text"),
    [
        ("a.txt", b"\xef\xbb\xbfa\r\nb\rc", "a\nb\nc"),
        ("a.txt", b"# coding: latin-1\n\xe9", "# coding: latin-1\n\ufffd"),
        ("a.py", b"# coding: latin-1\n\xe9", "# coding: latin-1\né"),
        ("a.py", b"# coding: nonsense\n", "# coding: nonsense\n"),
        ("a.png", b"a\0", None),
    ],
)
def test_shown(path, data, text):
    assert shown(path, data) == text


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(st.sampled_from(HEADS), st.lists(st.sampled_from(PARTS), max_size=20))
def test_the_text_as_shown_gives_the_same_bytes(head, parts):
    data = head + b"".join(parts)
    assert stored("a.py", data, shown("a.py", data)) == data


@pytest.mark.parametrize(
    ("data", "text", "result"),
    [
        (b"a\r\nb\nc\r\n", "new\na\nb\nC\n", b"new\r\na\r\nb\nC\r\n"),
        (b"a\r\nb", "a\nb\nc\n", b"a\r\nb\r\nc"),
        (b"\xef\xbb\xbfa\n", "b\n", b"\xef\xbb\xbfb\n"),
        (b"a\n\xe9\nb\n\xe8\nc\n", "b\n\ufffd\nC\n", b"b\n\xe8\nC\n"),
        (b"# coding: latin-1\n'\xe9'\n", "# coding: latin-1\n'è'\n", b"# coding: latin-1\n'\xe8'\n"),
        (b"# coding: latin-1\n'\xe9'\n", "'é'\n", "'é'\n".encode()),
        (b"", "\ufffd", "\ufffd\n".encode()),
    ],
)
def test_edits_keep_the_files_habits(data, text, result):
    assert stored("a.py", data, text) == result


@pytest.mark.parametrize(
    ("data", "text"),
    [(b"a\ncaf\xe9\n", "a\ncaf\ufffd!\n"), (b"# coding: latin-1\n", "# coding: latin-1\n'€'\n")],
)
def test_a_line_that_would_lose_bytes_is_refused(data, text):
    with pytest.raises(Unstorable) as caught:
        stored("a.py", data, text)
    assert caught.value.line == 2


def test_a_long_repetitive_file_with_mixed_endings():
    data = b"".join(b"a %d\r\nsame\nsame\r\n\r\n" % number for number in range(5000))
    text = shown("a.txt", data).replace("00\n", "00!\n")
    assert stored("a.txt", data, text) == data.replace(b"00\r\n", b"00!\r\n")


@pytest.mark.parametrize("text", ["def (", "\0", "'\ud800'", "(" * 999, "-" * 99_999 + "1"], ids=len)
def test_parse_python_never_raises(text):
    assert parse_python(text) is None


def test_parse_python_never_warns():
    assert len(parse_python("x = '\\d'\n1if x else 2\n").body) == 2
