import dataclasses
import json

import pytest

from support.edit_contexts import context_of, fenced, outcome
from support.verdicts import judged, replace, stored

START = "import a\n\nf(1)\nif x:\n    g(2)\n    h(3)\nreturn None\nlast = 0\n"
NEXT = ("last = 0", "last = 9")


def after(text, start=START):
    return dataclasses.replace(context_of({"a.txt": text}), read_original={"a.txt": start.encode()}.get)


def as_sections(*pairs):
    return "".join(replace("a.txt", old, new).replace("=======\n\n>", "=======\n>") for old, new in pairs)


def as_json(*pairs):
    actions = [
        {"action": "replace", "path": "a.txt", "search": old, "replacement": new} for old, new in pairs
    ]
    return json.dumps({"actions": actions})


def as_diff(*pairs):
    lines = []
    for old, new in pairs:
        lines += [
            "@@",
            *("-" + line for line in old.splitlines()),
            *("+" + line for line in new.splitlines()),
        ]
    return fenced("\n".join(lines) + "\n", "diff")


FORMS = pytest.mark.parametrize("form", [as_sections, as_json, as_diff])


@FORMS
@pytest.mark.parametrize(
    "first",
    [
        ("f(1)", "f(5)"),
        ("import a", "import a\nimport b"),
        ("f(1)", "e(0)\nf(1)"),
        ("f(1)", "f(1) + 1"),
        ("f(1)", "    f(1)"),
        ("g(2)", "g(2)\ng(4)"),
        ("    g(2)", ""),
        ("    g(2)\n    h(3)", "    g(2)"),
        ("f(1)", "return None"),
    ],
)
def test_a_section_sent_again_is_skipped_and_the_new_one_lands(form, first):
    once = outcome(form(first), after(START), "json")["a.txt"].decode()
    assert outcome(form(first, NEXT), after(once), "json") == {"a.txt": once.replace(*NEXT).encode()}
    assert outcome(form(first), after(once), "json") == {}


@FORMS
@pytest.mark.parametrize("misquoted", [("f(7)", "return None"), ("f(7)", ""), ("f(1)\nf(7)", "f(1)")])
def test_a_misquoted_section_is_not_taken_for_an_applied_one(form, misquoted):
    assert outcome(form(misquoted, NEXT), after(START), "json").kind in ("no_match", "no_hunk_match")


def test_a_hunk_sent_again_does_not_fall_on_its_twin():
    start, once = "a\nx\nb\nx\nlast = 0\n", "a\ny\nb\nx\nlast = 0\n"
    diff = fenced("@@ -2 +2 @@\n-x\n+y\n@@ -5 +5 @@\n-last = 0\n+last = 9\n", "diff")
    assert outcome(diff, after(once, start)) == {"a.txt": once.replace(*NEXT).encode()}


def test_a_repair_through_the_command_line(project):
    project.write({"a.txt": START})
    check = {"file": "a.txt", "contains": "last = 9"}
    project.manifest(
        goal="Import b, call f(5), set last to 9.", files=["a.txt"], checks=[check], suite="none"
    )
    first = [("import a", "import a\nimport b"), ("f(1)", "f(5)")]
    judged(project, (as_sections(*first), "last = 9"), (as_sections(*first, NEXT), "passed"))
    expected = START.replace(*first[0]).replace(*first[1]).replace(*NEXT)
    assert stored(project, "tree")["a.txt"] == expected.encode()
