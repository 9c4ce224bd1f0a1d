"""Blocks that hold only part of a file, in the languages that tree-sitter reads."""

import pytest

from hornet_pipeline.edits.actions import Delete, Replace, Write
from hornet_pipeline.edits.changes import apply_edits
from hornet_pipeline.errors import Refusal
from support.edit_contexts import context_of, fenced, outcome

JS = """'use strict';
const { join } = require('path');

// One.
function a() {
  return join('1');
}

function b() {
  return 2;
}

class K {
  get size() {
    return 3;
  }

  push(x) {
    return 4;
  }
}

module.exports = { a, b, K };
"""
GO = """package m

import (
\t"fmt"
)

type T struct{}

// A prints.
func (t T) A() {
\tfmt.Println(1)
}

func B() int {
\treturn 2
}
"""
JAVA = """package m;

public class M extends Base {
    M() {
        start(1);
    }

    int b(int x) {
        return 2;
    }

    int b(String x) {
        return 3;
    }
}
"""
RUST = """pub struct S;

impl S {
    #[inline]
    pub fn a(&self) -> u8 {
        1
    }

    pub fn b(&self) -> u8 {
        2
    }
}
"""
FILES = {
    "m.js": JS,
    "m.go": GO,
    "M.java": JAVA,
    "m.rs": RUST,
    "m.ts": "export function a(): number {\n  return 1;\n}\n\nexport const b = () => {\n  return 2;\n};\n",
    "m.c": "#include <a.h>\n\nint b(void);\n\nint a(void) {\n\treturn 1;\n}\n\nint b(void) {\n\treturn 2;\n}\n",
    "m.h": "#ifndef M\n#define M\nnamespace n {\nint a() { return 1; }\nint b() { return 2; }\n}\n#endif\n",
    "M.cs": "namespace N\n{\n  class M\n  {\n    int A => 1;\n    public int B()\n"
    "    {\n      return 2;\n    }\n  }\n}\n",
    "m.rb": "class M\n  def a\n    1\n  end\n\n  def b\n    2\n  end\nend\n",
    "m.php": "<?php\nclass M {\n    function a() { return 1; }\n    public function b() { return 2; }\n}\n",
    "app.js": "app.get('/a', () => {\n  send(1);\n});\n\napp.get('/b', () => {\n  send(2);\n});\n\napp.listen();\n",
    "m.py": "def a():\n\treturn 1\n\n\ndef b():\n\tif a():\n\t\treturn 2\n",
    "Makefile": "a:\n\techo 1\n\nb: a\n\techo 2\n",
}
B = "function b() {\n    return 9;\n}\n"


def after(path, *edits, goal="", excerpted=()):
    edits = [Write(path, edit) if isinstance(edit, str) else edit for edit in edits]
    result = apply_edits(edits, context_of(FILES, goal=goal, excerpted=excerpted))
    return result if isinstance(result, Refusal) else result[path].decode()


@pytest.mark.parametrize(
    ("path", "block"),
    [
        ("m.js", B),
        ("m.js", B + "module.exports = { b };\n"),
        ("m.js", "// ... existing code ...\n" + B + "// rest of the file unchanged\n"),
        ("m.js", B + "console.log(b());\n"),
        ("m.js", JS.replace("2", "9").replace("// One.\nfunction a() {\n  return join('1');\n}\n\n", "")),
        ("m.js", JS.replace("2", "9").partition("class")[0]),
        ("m.js", JS.replace("2", "9").replace("\n  ", "\n\t").replace("\t  ", "\t\t")),
        ("m.ts", "const b = () => {\n  return 9;\n};\n"),
        ("m.go", "func B() int {\n    return 9\n}\n"),
        ("m.go", 'package m\n\nimport "fmt"\n\nfunc B() int {\n  return 9\n}\n'),
        ("M.java", "int b(int x) {\n  return 9;\n}\n"),
        (
            "M.java",
            "class M {\n    // other methods unchanged\n    int b(int x) {\n        return 9;\n    }\n}\n",
        ),
        ("m.rs", "pub fn b(&self) -> u8 {\n    9\n}\n"),
        ("m.rs", "impl S {\n    pub fn b(&self) -> u8 {\n        9\n    }\n}\n"),
        ("m.c", "int b(void) {\n    return 9;\n}\n"),
        ("m.h", "int b() { return 9; }\n"),
        ("M.cs", "public int B()\n{\n    return 9;\n}\n"),
        ("M.cs", "class M\n{\n    public int B()\n    {\n        return 9;\n    }\n}\n"),
        ("m.rb", "def b\n  9\nend\n"),
        ("m.php", "public function b() { return 9; }\n"),
        ("app.js", "app.get('/b', () => {\n  send(9);\n});\n"),
        ("m.py", "def b():\n    if a():\n        return 9\n"),
        ("Makefile", "a:\n    echo 1\n\nb: a\n    echo 9\n"),
        ("Makefile", Replace("Makefile", "b: a\n    echo 2\n", "b: a\n    echo 9\n")),
        ("m.go", Replace("m.go", "func B() int {\n    return 2\n", "func B() int {\n    return 9\n")),
        ("m.go", Replace("m.go", "\treturn 2\n", "    return 9\n")),
        ("m.py", Replace("m.py", "    if a():\n        return 2\n", "    if a():\n        return 9\n")),
    ],
)
def test_one_definition_changes_in_the_files_own_indentation(path, block):
    assert after(path, block) == FILES[path].replace("2", "9")


@pytest.mark.parametrize(
    ("path", "block", "old", "new"),
    [
        ("m.js", "push(x) {\n  return 9;\n}\n", "4", "9"),
        ("m.js", "class K {\n  set size(n) {}\n}\n", "4;\n  }\n", "4;\n  }\n\n  set size(n) {}\n"),
        ("m.js", "const { sep } = require('path');\n", "{ join }", "{ join, sep }"),
        ("m.js", "const os = require('os');\n", "'path');\n", "'path');\nconst os = require('os');\n"),
        (
            "m.js",
            "function c() {}\nmodule.exports = { c };\n",
            "module.exports = { a, b, K }",
            "function c() {}\n\nmodule.exports = { a, b, K, c }",
        ),
        ("m.js", "function b() {\n    return `\n    x`;\n}\n", "return 2", "return `\n    x`"),
        ("m.go", 'import "os"\n', '"fmt"\n', '"fmt"\n\t"os"\n'),
        ("m.go", "func C() {\n    B()\n}\n", "2\n}\n", "2\n}\n\nfunc C() {\n\tB()\n}\n"),
        ("M.java", "M() {\n    start(9);\n}\n", "1", "9"),
        ("M.java", "void c() {}\n", "3;\n    }\n", "3;\n    }\n\n    void c() {}\n"),
        ("m.rs", "pub fn a(&self) -> u8 {\n    9\n}\n", " 1\n", " 9\n"),
        (
            "m.go",
            Replace("m.go", "    return 2\n", "    if x {\n        return 9\n    }\n    return 2\n"),
            "\treturn 2\n",
            "\tif x {\n\t\treturn 9\n\t}\n\treturn 2\n",
        ),
        ("m.js", Delete("m.js", "push"), "\n\n  push(x) {\n    return 4;\n  }", ""),
        ("m.go", Delete("m.go", "T.A"), "// A prints.\nfunc (t T) A() {\n\tfmt.Println(1)\n}\n\n", ""),
        (
            "m.rs",
            Delete("m.rs", "S.a"),
            "#[inline]\n    pub fn a(&self) -> u8 {\n        1\n    }\n\n    ",
            "",
        ),
    ],
)
def test_where_things_go(path, block, old, new):
    assert after(path, block) == FILES[path].replace(old, new)


@pytest.mark.parametrize(
    ("path", "text", "block", "old", "new"),
    [
        ("m.go", "const (\n\tA = 1\n\tB = 2\n)\n", "const B = 9\n", "2", "9"),
        (
            "m.go",
            "var (\n\tA = 1\n\tB = 2 // two\n)\n",
            "var (\n\tA = 1\n\tC = 3\n)\n",
            "two",
            "two\n\tC = 3",
        ),
        (
            "m.go",
            "type S struct {\n\tA int\n}\n",
            "type S struct {\n\t// ...\n\tB int\n}\n",
            "int",
            "int\n\tB int",
        ),
        ("m.go", "type I interface {\n\tA()\n}\n", "type I interface {\n\tB()\n}\n", "A()", "A()\n\tB()"),
        ("m.rs", "enum E {\n    A,\n    B(u8),\n}\n", "enum E {\n    C,\n}\n", "8),", "8),\n    C,"),
        ("m.rs", "struct S { a: u8, b: u8 }\n", "struct S { b: i8 }\n", "b: u8", "b: i8"),
        ("m.ts", "export enum E { A = 1, B }\n", "export enum E { C }\n", "B", "B, C"),
        ("m.c", "enum e {\n  A,\n  B\n};\n", "enum e {\n  C\n};\n", "B", "B,\n  C"),
        ("E.cs", "enum E\n{\n  A,\n  B\n}\n", "enum E\n{\n  C\n}\n", "B", "B,\n  C"),
        ("E.java", "enum E {\n  A;\n  void f() {}\n}\n", "enum E {\n  A,\n  B\n}\n", "A;", "A,\n  B;"),
    ],
)
def test_a_list_given_in_part_is_added_to(path, text, block, old, new):
    result = apply_edits([Write(path, block)], context_of({path: text}))
    assert result == {path: text.replace(old, new).encode()}


def test_unless_the_goal_asks_for_an_entry_to_go():
    rest = "\npub fn f() {}\n"
    context = context_of({"m.rs": "enum E { A, Old }\n" + rest}, goal="Remove Old.")
    assert apply_edits([Write("m.rs", "enum E { A }\n")], context) == {
        "m.rs": f"enum E {{ A }}\n{rest}".encode()
    }


@pytest.mark.parametrize("path", ["M.java", "M.cs"])
@pytest.mark.parametrize(
    ("goal", "parameter", "count"),
    [("Support longs.", "long n", 2), ("Make half take a long.", "long n", 1), ("Fix it.", "int other", 1)],
)
def test_an_overload_stands_beside_its_namesake(path, goal, parameter, count):
    text = "class M {\n    long half(int n) {\n        return n / 2;\n    }\n}\n"
    block = f"long half({parameter}) {{\n    return g();\n}}\n"
    result = apply_edits([Write(path, block)], context_of({path: text}, goal=goal))[path].decode()
    assert (result.count("half("), f"half({parameter})" in result) == (count, True)


def test_a_file_seen_in_part_takes_definitions():
    assert after("m.js", B, excerpted=["m.js"]) == JS.replace("2", "9")


def test_a_goal_may_ask_for_other_indentation():
    wider = FILES["m.rb"].replace("  ", "    ")
    assert after("m.rb", wider, goal="Indent m.rb by four.") == wider


def test_a_usage_example_does_not_land():
    usage = fenced("const { b } = require('./m');\nconst two = b();\n", "js")
    context = context_of({"m.js": JS})
    assert outcome(f"m.js\n{fenced(B, 'js')}Like so:\n{usage}", context) == {
        "m.js": JS.replace("2", "9").encode()
    }
    assert outcome(usage, context).kind == "no_edit"
    assert outcome(fenced("b();\n", "js"), context).kind == "unplaced"


@pytest.mark.parametrize("first", ["", "#!/usr/bin/env node\n"])
def test_a_directive_that_the_file_lacks_lands_at_its_top(first):
    sloppy = first + JS.removeprefix("'use strict';\n")
    result = apply_edits([Write("m.js", f'"use strict";\n{B}')], context_of({"m.js": sloppy}))
    expected = f'{first}"use strict";\n\n' + sloppy.removeprefix(first).replace("2", "9")
    assert result == {"m.js": expected.encode()}
    assert after("m.js", f'"use strict";\n{B}') == JS.replace("2", "9")
