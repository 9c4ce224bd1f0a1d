"""Definitions and syntax errors in every language that has a grammar."""

import pytest

from hornet_pipeline.languages.grammar import ParsedLanguage
from hornet_pipeline.languages.table import LANGUAGES, PLAIN_TEXT, language_of

# Each sample, with its definitions as name:first-last.
SAMPLES = {
    "a.py": (
        "MAX = 1\n@cache\ndef f(a):\n    local = 1\n    def inner(): pass\n"
        "class K:\n    def m(self):\n        return (1)\n",
        "MAX:1-1 f:2-5 K:6-8 K.m:7-8",
    ),
    "a.js": (
        "export function f(a) {\n  const local = 1;\n}\nconst g = () => {\n  let x = 2;\n};\n"
        "class K {\n  n = 1;\n  m() {}\n}\nexports.h = function () {};\n",
        "f:1-3 g:4-6 K:7-10 K.n:8-8 K.m:9-9 exports.h:11-11",
    ),
    "a.ts": (
        "export interface I {\n  x: number;\n}\ntype T = string;\nexport const f = (a: T): T => a;\n"
        "abstract class K {\n  abstract m(): void;\n}\n",
        "I:1-3 I.x:2-2 T:4-4 f:5-5 K:6-8 K.m:7-7",
    ),
    "a.tsx": ("export default function App() {\n  return <p>é</p>;\n}\n", "App:1-3"),
    "a.go": (
        "package a\nconst (\n\tA = 1\n\tB = 2\n)\ntype K struct{ n int }\n"
        "func (k *K) M() int {\n\tvar x = 1\n\treturn x\n}\n"
        "func F() {}\n",
        "A:3-3 B:4-4 K:6-6 K.n:6-6 K.M:7-10 F:11-11",
    ),
    "a.rs": (
        "const MAX: u8 = 1;\nstruct K<T>(T);\nimpl<T> K<T> {\n"
        "    fn m(&self) {}\n}\nmod tests {\n    fn t() {}\n}\n",
        "MAX:1-1 K:2-2 K:3-5 K.m:4-4 tests:6-8 tests.t:7-7",
    ),
    "A.java": (
        "class K {\n  private int n = 1;\n  K() {}\n  @Override\n"
        "  public int m() {\n    int x = 1;\n    return x;\n  }\n}\n",
        "K:1-9 K.n:2-2 K.K:3-3 K.m:4-8",
    ),
    "a.c": (
        "#define MAX 1\nstruct p { int x; };\nstatic char *f(struct p *a) {\n  int y;\n}\nint g(void);\n",
        "MAX:1-1 p:2-2 p.x:2-2 f:3-5 g:6-6",
    ),
    "a.cpp": (
        "namespace n {\nclass K {\n  int m() { return 1; }\n"
        "};\n}\ntemplate <class T>\nT &f(T &a) { return a; }\n"
        "void K::g() {}\n",
        "n:1-5 n.K:2-4 n.K.m:3-3 f:6-7 K.g:8-8",
    ),
    "A.cs": (
        "namespace N {\n  class K {\n    int n = 1;\n    public int P { get; set; }\n"
        "    void M() { var x = 1; }\n  }\n}\n",
        "N:1-7 N.K:2-6 N.K.n:3-3 N.K.P:4-4 N.K.M:5-5",
    ),
    "a.rb": (
        "module M\n  MAX = 1\n  class K\n    def m(a)\n      x = 1\n    end\n    def self.s; end\n  end\nend\n",
        "M:1-9 M.MAX:2-2 M.K:3-8 M.K.m:4-6 M.K.s:7-7",
    ),
    "a.php": (
        "<?php\nfunction f($a) {\n  return 1;\n}\nclass K {\n  private $n;\n  public function m() {}\n}\n",
        "f:2-4 K:5-8 K.$n:6-6 K.m:7-7",
    ),
}
every_sample = pytest.mark.parametrize("path", SAMPLES)


def test_every_grammar_has_a_sample():
    with_grammar = {language.name for language in LANGUAGES if isinstance(language, ParsedLanguage)}
    assert {language_of(path).name for path in SAMPLES} == with_grammar


@every_sample
def test_definitions_come_with_their_owners_and_lines(path):
    text, expected = SAMPLES[path]
    found = language_of(path).definitions(text)
    assert " ".join(f"{each.name}:{each.first}-{each.last}" for each in found) == expected


@every_sample
def test_a_lost_bracket_is_a_syntax_error(path):
    language, text = language_of(path), SAMPLES[path][0]
    assert language.syntax_error(text) is None
    head, _, tail = text.rpartition(")")
    assert 1 <= language.syntax_error(head + tail).line <= text.count("\n")


def test_a_syntax_error_says_where_and_what():
    assert language_of("a.c").syntax_error("int a;\n\nint f() { return 1 }\n") == (3, "`;` is missing")


def test_a_function_that_is_assigned_is_a_function():
    found = language_of("a.js").definitions("const f = () => 1;\nconst n = 1;\nclass K {}\n")
    assert [each.kind for each in found] == ["function", "value", "type"]


def test_deep_nesting_and_long_files_are_read():
    language = language_of("a.js")
    assert language.syntax_error("f(" * 20_000)
    assert language.definitions("[" * 20_000 + "]" * 20_000) == []
    assert language.definitions("function f() {}\n" * 5000)[-1].last == 5000


@pytest.mark.parametrize("path", ["notes.txt", "deploy.sh.j2", "a.js/README.old"])
def test_any_other_file_is_plain_text(path):
    language = language_of(path)
    assert (language, language.definitions("def f(): pass"), language.syntax_error("(")) == (
        PLAIN_TEXT,
        [],
        None,
    )
