"""Moved definitions and changed comments, in languages whose code is not run."""

import pytest

from hornet_pipeline.checks.behaviour.settling import settled
from hornet_pipeline.checks.findings import Behaviour
from support.comparisons import compared

GO, RAND = "package p\n", 'import "math/rand"\n'
F, G = "func f() int {\n\tlog()\n\treturn 1\n}\n", "func g() int { return rand.Int() }\n"
INIT = "func init() { a() }\n", "func init() { b() }\n"


def is_settled(tree_of, before, after):
    return settled(tree_of(before), tree_of(before | after), list(after)) == set(after)


@pytest.mark.parametrize(
    ("path", "frame", "one", "other"),
    [
        ("a.go", GO + RAND + "%s", F, G),
        ("a.rs", "use std::fmt;\n%s", "#[inline]\nfn f() -> i32 { g() }\n", "fn g() -> i32 { 1 }\n"),
        ("A.java", "class A {\nint n = 1;\n%s}", "int f() { return g(); }\n", "int g() { return n; }\n"),
        ("A.cs", "namespace N { class A {\n%s} }", "int F() { return G(); }\n", "int G() => 1;\n"),
        ("a.c", "#include <stdio.h>\n%s", "int f(void) { return 1; }\n", "int g(void) { return 2; }\n"),
        ("a.cpp", "namespace n {\n%s}", "int f() { return 1; }\n", "int g() { return 2; }\n"),
        ("a.rb", "class A\n%send\n", "def f\n  g\nend\n", "def g\n  1\nend\n"),
        ("a.php", "<?php\n%s", "function f() { return g(); }\n", "function g() { return 1; }\n"),
    ],
)
def test_order_and_comments_are_settled_but_no_other_change(tree_of, path, frame, one, other):
    before, comment = {path: frame % (one + other)}, "# Why\n" if path.endswith(".rb") else "// Why\n"
    assert is_settled(tree_of, before, {path: frame % (comment + other + comment + one)})
    assert not is_settled(tree_of, before, {path: frame % one})
    assert not is_settled(tree_of, before, {path: before[path].replace("1", "3")})


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"a.go": GO + RAND + F + G}, {"a.go": GO + F, "b.go": GO + RAND + G}),
        (
            {"A.java": "package p;\nimport x.L;\nclass A {}\nclass B { L l; }"},
            {"A.java": "package p;\nclass A {}", "B.java": "package p;\nimport x.L;\nclass B { L l; }"},
        ),
        (
            {"A.cs": "using S;\nnamespace N { class A {} class B {} }"},
            {"A.cs": "using S;\nnamespace N { class A {} }", "B.cs": "using S;\nnamespace N { class B {} }"},
        ),
    ],
)
def test_a_move_to_another_file_of_the_package_is_settled(tree_of, before, after):
    assert is_settled(tree_of, before, after)


@pytest.mark.parametrize(
    "after",
    [
        {"a.go": GO + F, "b.go": GO + 'import "crypto/rand"\n' + G},
        {"a.go": GO + F, "other/b.go": GO + RAND + G},
        {"a.go": GO + F, "b_windows.go": GO + RAND + G},
        {"a.go": GO + F, "b.go": "//go:build linux\n\n" + GO + RAND + G},
        {"a.go": GO + RAND + G, "b.go": GO + F.replace("\tlog()\n", "")},
    ],
)
def test_a_move_that_changes_something_is_not(tree_of, after):
    assert not is_settled(tree_of, {"a.go": GO + RAND + F + G}, after)


@pytest.mark.parametrize(
    ("path", "frame", "one", "other"),
    [
        ("a.go", GO + "%s", *INIT),
        ("a.go", GO + "%s", "var a = next()\n", "var b = next()\n"),
        ("a.rs", "#[cfg(test)]\n%s", "fn f() {}\n", "fn g() {}\n"),
        ("a.rs", "%s", "fn f() { m!(); }\n", "macro_rules! m { () => {} }\n"),
        ("A.java", "class A { %s }", "int a = next();", "int b = next();"),
        ("a.c", "%s", "int f(void) { return N; }\n", "#define N 2\n"),
        ("a.cpp", "int g(double);\n%s", "int f() { return g(1); }\n", "int g(int) { return 2; }\n"),
        ("a.rb", "class A\n%send\n", "def f\nend\n", "private\n"),
        ("a.rb", "%s", "def f\n1\nend\n", "def f\n2\nend\n"),
    ],
)
def test_an_order_that_matters_is_not(tree_of, path, frame, one, other):
    assert not is_settled(tree_of, {path: frame % (one + other)}, {path: frame % (other + one)})


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.rb", "# frozen_string_literal: true\nA = 'a'\n", "A = 'a'\n"),
        ("a.go", GO + "//go:embed a\nvar s string\n", GO + "//go:embed b\nvar s string\n"),
        ("a.go", GO + '// int n = 1;\nimport "C"\n', GO + '// int n = 2;\nimport "C"\n'),
        ("a.rs", 'const A: &str = "a // b";', 'const A: &str = "a // c";'),
    ],
)
def test_nor_is_what_only_looks_like_a_comment(tree_of, path, before, after):
    assert not is_settled(tree_of, {path: before}, {path: after})


def test_only_what_is_unsettled_is_not_compared(changes):
    before = {"a.go": GO + RAND + F + G, "a.rb": "A = 1\n"}
    found = compared(changes, before, {"a.go": GO + F, "b.go": GO + RAND + G, "a.rb": "A = 2\n"})
    assert found == Behaviour(not_compared=("a.rb",))


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("setup.py", "VERSION = {}\n"),
        ("pyproject.toml", "version = {}\n"),
        ("app/docs/schema.json", "[{}]\n"),
        ("words.txt", "{}\n"),
    ],
)
def test_settings_and_data_are_named_wherever_they_lie(changes, path, text):
    before, after = ({path: text.format(n), "README.md": f"{n}\n", "docs/a.txt": f"{n}\n"} for n in (1, 2))
    assert compared(changes, before, after) == Behaviour(not_compared=(path,))


@pytest.mark.parametrize(("path", "line"), [("a.py", "A = {}\n"), ("a.js", "exports.a = {}\n")])
def test_a_large_file_is_not_compared(changes, path, line):
    before, after = ({path: line.format(n) + "\n" * 1_000_000} for n in (1, 2))
    assert compared(changes, before, after) == Behaviour(not_compared=(path,))
