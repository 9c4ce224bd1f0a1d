"""What a request shows of a long file, in every language that has a grammar."""

import pytest

from hornet_pipeline.context.excerpt import show
from hornet_pipeline.context.relevance import Focus, scored
from hornet_pipeline.languages.narrowing import narrowed
from hornet_pipeline.languages.table import language_of

BRACES = "{\n  return CALLED(n);\n}"
# What stands above the functions, one of them, and what stands below.
SHAPES = {
    "a.js": ("import x from 'x';\n", f"export function NAME(n) {BRACES}", ""),
    "wrapped.js": ("(function () {\n", f"function NAME(n) {BRACES}", "})();\n"),
    "a.ts": ("export class A {\n", f"NAME(n: number) {BRACES}", "}\n"),
    "a.go": ("package a\n", "func (a *A) NAME(n int) int {\n\treturn CALLED(n)\n}", ""),
    "a.rs": ("impl A {\n", f"#[inline]\nfn NAME(n: i32) -> i32 {BRACES}", "}\n"),
    "A.java": ("class A {\n", f"int NAME(int n) {BRACES}", "}\n"),
    "A.cs": ("namespace N\n{\nclass A\n{\n", f"int NAME(int n) {BRACES}", "}\n}\n"),
    "a.rb": ("module M\nclass A\n", "def NAME(n)\n  CALLED(n)\nend", "end\nend\n"),
    "a.php": ("<?php\nclass A {\n", f"function NAME($n) {BRACES}", "}\n"),
    "a.c": ("#include <stdio.h>\n", f"int NAME(int n) {BRACES}", ""),
    "a.cpp": ("namespace a {\n", f"int A::NAME(int n) {BRACES}", "}\n"),
}


def function(path, name, called):
    remark = f"{'#' if path.endswith('.rb') else '//'} The answer for {name}, in whole pence."
    return f"{remark}\n{SHAPES[path][1]}".replace("NAME", name).replace("CALLED", called)


def source(path, count):
    above, _, below = SHAPES[path]
    functions = [function(path, f"other{number}", "abs") for number in range(count)]
    functions[count // 2] = function(path, "net_price", "rounded")
    functions[count // 4] = function(path, "rounded", "floor")
    return above + "\n" + "\n\n".join(functions) + "\n" + below


@pytest.mark.parametrize("path", SHAPES)
def test_a_named_function_is_shown_whole_with_what_it_calls_and_no_other(path):
    text = source(path, 80)
    blocks = show(path, text, Focus.on("Make net_price(n) right."), 20_000, needed=True)
    shown = "\n".join(block.text for block in blocks)
    assert function(path, "net_price", "rounded") in shown
    assert function(path, "rounded", "floor") in shown
    assert "other" not in shown
    assert {"net_price", "other79"} <= {part.name for part in language_of(path).parts(text)}


@pytest.mark.parametrize("path", SHAPES)
def test_a_change_to_a_large_file_is_narrowed_to_its_neighbours(path):
    old = source(path, 1400)
    new = old.replace("floor(", "ceil(").replace(function(path, "other900", "abs"), "")
    short_old, short_new = narrowed(path, old, new)
    assert len(short_old) < 2000
    assert short_old.replace("floor(", "ceil(").replace(function(path, "other900", "abs"), "") == short_new
    assert "floor(" in short_old and "other900(" in short_old


def test_a_row_of_a_long_table_is_found_by_its_key():
    rows = "".join(f"  message_{number}: 'Text',\n" for number in range(3000))
    text = f"export const MESSAGES = {{\n{rows}}};\n"
    blocks = show("a.js", text, Focus.on("Reword message_2000."), 4000, needed=True)
    assert any("message_2000:" in block.text for block in blocks)


@pytest.mark.parametrize(
    ("path", "statement"),
    [("a.js", "function fN() { double(1); }"), ("a.py", "fN = double(1);"), ("a.sh", "fN() { double 1; };")],
)
def test_a_line_with_thousands_of_definitions_is_not_read_once_for_each(path, statement):
    text = " ".join(statement.replace("N", str(number)) for number in range(4000)) + "\n"
    focus = Focus.on("Make double(n) right.", lines={path: [1]})
    assert 0 < len(scored(path, text, focus)) <= 20  # each of them is a copy of the line to search
    assert 0 < len(language_of(path).definitions(text)) <= 20
