import ast
import textwrap
from pathlib import Path

import pytest

from hornet_pipeline.languages.changed_code import ChangedCode, changed_mutations
from hornet_pipeline.languages.mutations import in_turns, mutations
from hornet_pipeline.source.text import join_lines, split_lines


def changed(new, old=""):
    return ChangedCode("m.py", split_lines(old), split_lines(new), ast.parse(new))


def mutants(code):
    return [join_lines(found.applied_to(code.new)) for found in changed_mutations([(code, code.statements)])]


def behaviour(text, inputs):
    def outcome(n):
        try:
            return names["f"](n)
        except Exception as error:
            return type(error)

    exec(text, names := {})
    return list(map(outcome, inputs))


def function(body):
    return f"def f(n: int) -> int:\n{textwrap.indent(body, '    ')}\n"


@pytest.mark.parametrize(
    "body",
    [
        "return 2 * n",
        "return n * 2",
        "return n + n",
        "return n << 1",
        "return int(n * 2)",
        '"""Twice n."""\nresult = n * 2  # é\nreturn result',
        "n *= 2\nreturn n",
    ],
)
def test_the_demo_s_examples_notice_every_mutation_of_a_right_double(body):
    found = mutants(changed(function(body), function("return n")))
    assert found
    assert [text for text in found if behaviour(text, (-3, 0, 7)) == [-6, 0, 14]] == []


@pytest.mark.parametrize("wrong", ["3 * n", "n * n", "n ** 2", "-n", "abs(n)", "0", "n // 2", "n + 0"])
def test_the_two_weak_tests_miss_a_mutation_of_any_wrong_double(wrong):
    results = [
        behaviour(text, (2, 0))
        for text in mutants(changed(function(f"return {wrong}"), function("return n")))
    ]
    assert any(isinstance(two, int) and zero == 0 for two, zero in results)


@pytest.mark.parametrize(
    "body",
    [
        "if n < 0:\n    return -n\nreturn n",
        "if n > 9:\n    n = 9\nreturn n",
        "return n if n >= 3 else 3",
        "import logging\nlogging.debug('got %d', n + 1)\nreturn n + 0",
        "if n == 4:\n    raise ValueError('four ' + 'is bad')\nreturn f'{n + 1}' + 'é' + (\n    'a'  # b + c\n    'd')",
        "return n > 3 and not n == 9 or n is None",
        "found = []\nfor i in range(n):\n    found.append(max(i, 2))\nreturn found[::-1]",
    ],
)
def test_every_mutant_behaves_differently(body):
    text, inputs = function(body), range(-12, 13)
    found = mutants(changed(text))
    assert found
    assert [mutant for mutant in found if behaviour(mutant, inputs) == behaviour(text, inputs)] == []


def test_only_changed_lines_are_mutated_and_each_gets_a_turn_first():
    code = changed("a = 1 + 2\nb = [3,\n     4 * 5]\nc = 6 - 7\n", "a = 1 + 2\nb = [3,\n")
    assert [found.line for found in changed_mutations([(code, code.statements)])] == [3, 4, 3, 4, 3, 4]


def test_lines_that_never_run_are_no_statements():
    text = '"""Doc."""\nif TYPE_CHECKING:\n    import a\n@wrap\ndef f():\n'
    text += "    # why\n    global x\n    y: int\n    x = 1\n"
    assert [node.lineno for node in changed(text).statements] == [5, 9]


def test_mutants_of_real_code_parse_and_differ():
    code = changed(Path(textwrap.__file__).read_text())
    found = mutants(code)[::4]
    assert len(found) > 20
    assert ast.dump(code.module) not in {ast.dump(ast.parse(text)) for text in found}


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.js", "function f(n) { log.debug(7); if (ok(n)) { n *= 2; } return !true; }"),
        ("a.ts", "function f(n: 7): Set<number> { if (ok(n)) { n *= 2; } return !true; }"),
        ("a.go", "func f(n *int) bool { if ok(n) { n *= 2 }; return !true }"),
        ("a.rs", "fn f(n: &Vec<u8>) -> bool { if ok(n) { n *= 2; } !true }"),
        ("A.java", "class A { boolean f(List<N> n) { if (ok(n)) { n *= 2; } return !true; } }"),
        ("a.cpp", "bool f(int *n) { if (ok(n)) { n *= 2; } return !true; }"),
        ("A.cs", "class A { bool F(int n) { if (ok(n)) { n *= 2; } return !true; } }"),
        ("a.rb", "def f(n) if ok(n) then n *= 2 end; !true end"),
        ("a.php", "<?php function f() { if (ok(n)) { $n *= 2; } return !true; }"),
    ],
)
def test_every_language_has_its_tests_operators_and_literals_mutated(path, text):
    swaps = [("ok(n)", "!(ok(n))"), ("*=", "+="), ("2", "3"), ("true", "false")]
    found = {each.after for each in in_turns(mutations(path, text, [1]))}
    assert found == {text.replace(old, new) for old, new in swaps}
