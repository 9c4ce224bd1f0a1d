"""Right replies, damaged at random. Each must be refused, or lose nothing.

What counts as lost is decided here without Hornet's help: every part of a file holds marks such as `w3x`.
"""

import difflib
import json
import random
import re
from dataclasses import dataclass, replace

import pytest

from hornet_pipeline.errors import Refusal
from support.edit_contexts import context_of, fenced, outcome

# How many parts a file has, which of them is to change, and which is damaged.
LAYOUTS = [(2, 0, 1), (2, 1, 0), (3, 0, 1), (4, 3, 0), (4, 0, 3), (7, 5, 2)]


@dataclass(frozen=True)
class Format:
    path: str
    part: str
    """With NAME, and two marks: ONE and TWO."""
    stub: str
    head: str = ""
    tail: str = ""
    separator: str = "\n"

    def text(self, parts):
        return self.head + self.separator.join(parts) + self.tail


def braces(path, opening, head="", tail=""):
    return Format(path, opening + " {\n  ONE();\n  TWO();\n}\n", opening + " {\n  // later\n}\n", head, tail)


def cell(*source):
    return json.dumps({"id": "NAME", "source": source})


FORMATS = [
    Format(
        "m.py", "def NAME():\n    ONE()\n    TWO()\n", "def NAME():\n    # later\n    pass\n", "import os\n\n"
    ),
    Format("m.rb", "def NAME\n  ONE\n  TWO\nend\n", "def NAME\nend\n"),
    braces("m.js", "function NAME()"),
    braces("m.ts", "export function NAME(): void"),
    braces("m.go", "func NAME()", "package m\n\n"),
    braces("m.rs", "pub fn NAME()"),
    braces("m.c", "void NAME(void)"),
    braces("M.java", "void NAME()", "class M {\n", "}\n"),
    Format("m.md", "## NAME\n\nONE.\nTWO.\n", "## NAME\n\nTODO\n", "# Title\n\n"),
    Format("m.json", '"NAME": {"a": "ONE", "b": "TWO"}', '"NAME": {}', "{\n", "\n}\n", ",\n"),
    Format("m.ipynb", cell("ONE", "TWO"), cell(), '{"cells": [\n', "\n]}\n", ",\n"),
    Format("m.yaml", "NAME:\n  a: ONE\n  b: TWO\n", "NAME:\n"),
    Format("m.toml", '[NAME]\na = "ONE"\nb = "TWO"\n', "[NAME]\n"),
    Format("m.ini", "[NAME]\na = ONE\nb = TWO\n", "[NAME]\n"),
]


@dataclass(frozen=True)
class Case:
    """A file, and the right new text for it, in which one mark is changed."""

    form: Format
    old: str
    parts: list[str]
    victim: int
    """A part that the right reply leaves as it was."""

    @property
    def right(self):
        return self.form.text(self.parts)

    def reply(self, body):
        return f"{self.form.path}\n{fenced(body.rstrip() + chr(10), '')}"

    def with_victim(self, *parts):
        return self.reply(
            self.form.text([*self.parts[: self.victim], *parts, *self.parts[self.victim + 1 :]])
        )


def make_case(form, count, target, victim):
    parts = []
    for n in range(count):
        parts.append(form.part.replace("NAME", f"Part{n}").replace("ONE", f"w{n}x").replace("TWO", f"w{n}y"))
    old = form.text(parts)
    parts[target] = parts[target].replace(f"w{target}x", f"w{target}z")
    return Case(form, old, parts, victim)


def cut_at_a_line(case, rng):
    lines = case.right.splitlines(keepends=True)
    return case.reply("".join(lines[: rng.randrange(1, len(lines))]))


def cut_anywhere(case, rng):
    return case.reply(case.right[: rng.randrange(1, len(case.right.rstrip()))])


def cut_the_last_line(case, rng):
    text = case.right.rstrip()
    return case.reply(text[: rng.randrange(text.rindex("\n"), len(text))])


def drop_a_line(case, rng):
    lines = case.parts[case.victim].splitlines(keepends=True)
    del lines[rng.randrange(len(lines))]
    return case.with_victim("".join(lines))


def move_and_drop(case, rng):
    return f"new/{drop(case, rng)}DELETE {case.form.path}\n"


def drop(case, rng):
    return case.with_victim()


def stub(case, rng):
    return case.with_victim(case.form.stub.replace("NAME", f"Part{case.victim}"))


def only_the_change(case, rng):
    return case.reply(case.form.text([part for part in case.parts if part not in case.old]))


def wrapped(case):
    """The right change in each edit syntax, known or not, where a file's text should be."""
    path, old, new = case.form.path, case.old, case.right
    lines = list(difflib.unified_diff(old.splitlines(True), new.splitlines(True), f"a/{path}", f"b/{path}"))
    hunk = "".join(lines[3:])
    bodies = [
        "".join(lines),
        f"@@\n{hunk}",
        f"*** Begin Patch\n*** Update File: {path}\n@@\n{hunk}*** End Patch",
        "".join(difflib.context_diff(old.splitlines(True), new.splitlines(True), path, path)),
        f"<<<< SEARCH\n{old}====\n{new}>>>> REPLACE",
        f"<<<<<<< ORIGINAL\n{old}=======\n{new}>>>>>>> UPDATED",
        f"<old_string>\n{old}</old_string>\n<new_string>\n{new}</new_string>",
        "".join(f"{number} | {line}" for number, line in enumerate(new.splitlines(True), 1)),
    ]
    return map(case.reply, bodies)


# Each takes a Case and a Random, and gives a reply's text.
DAMAGES = [
    cut_at_a_line,
    cut_anywhere,
    cut_the_last_line,
    drop,
    drop_a_line,
    move_and_drop,
    stub,
    only_the_change,
]
every_format = pytest.mark.parametrize("form", FORMATS, ids=lambda form: form.path)


def result_of(case, reply, note_dropped=None):
    context = context_of({case.form.path: case.old}, case.form.path, "new/*")
    return outcome(reply, replace(context, note_dropped=note_dropped))


def marks(text):
    return set(re.findall(r"w\d[xy]|Part\d", text))


@every_format
def test_the_right_reply_lands(form):
    case = make_case(form, 5, 3, 0)
    assert result_of(case, case.reply(case.right)) == {form.path: case.right.encode()}


@every_format
@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_reply_is_refused_or_loses_nothing_unnoticed(form, damage):
    rng = random.Random(form.path)
    for layout in LAYOUTS:
        case = make_case(form, *layout)
        reply = damage(case, rng)
        dropped = []
        result = result_of(case, reply, dropped.append)
        if not isinstance(result, Refusal):
            text = b"".join(filter(None, result.values())).decode() or case.old
            named = " ".join(line for each in dropped for line, _ in each.lines)
            assert marks(case.right) <= marks(text) | marks(named), reply


@every_format
def test_an_edit_syntax_is_refused_or_applied_and_never_lands(form):
    case = make_case(form, 4, 1, 0)
    for reply in wrapped(case):
        result = result_of(case, reply)
        assert isinstance(result, Refusal) or result == {form.path: case.right.encode()}, reply
