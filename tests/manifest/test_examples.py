import pytest

from hornet_pipeline.manifest.examples import Example, in_text, parse


@pytest.mark.parametrize(
    ("text", "found"),
    [
        (
            "It gives double(-3) == -6, double(0) == 0, and double(7) == 14.",
            ["double(-3) == -6", "double(0) == 0", "double(7) == 14"],
        ),
        ("So half(3) == 1.5. Then half(4) == 2.0.", ["half(3) == 1.5", "half(4) == 2.0"]),
        ("Use `slug.slugify('a (b') == 'a-b'`.", ["slug.slugify('a (b') == 'a-b'"]),
        ("Now `f(1)` == `[1, (2, 3)]`; ok", ["f(1) == [1, (2, 3)]"]),
        ('(so f({"a": 1}) == {"b": None})', ['f({"a": 1}) == {"b": None}']),
        ("And parse('') raises ValueError.", ["parse('') raises ValueError"]),
        ("Stack().pop() raises IndexError", ["Stack().pop() raises IndexError"]),
        ("len(split('a b')) == 2", ["len(split('a b')) == 2"]),
        ("f(1) == 2\n- f(2) == 4\n* f(3) == True", ["f(1) == 2", "f(2) == 4", "f(3) == True"]),
        ("code('`a`') == 'a'", ["code('`a`') == 'a'"]),
        ("double(n) == 2", []),
        ("double(3) == 2*3", []),
        ("double(3) == 3 + 3", []),
        ("double(500) == 1,000", []),
        ("f(1) == g(1)", []),
        ("f(...) == 1", []),
        ("f(1) == Trueish", []),
        ("f(1) raises an error", []),
        ("Add triple(n) returning 3*n for integers. Preserve double(n).", []),
    ],
)
def test_examples_are_taken_from_prose(text, found):
    assert list(in_text(text)) == found


def test_the_word_raises_inside_a_string_is_not_the_keyword():
    assert parse("f('it raises X') == 'y raises Z'") == Example("f('it raises X')", "'y raises Z'")
    assert parse("f('a == b') raises errors.Bad") == Example("f('a == b')", raises="Bad")
