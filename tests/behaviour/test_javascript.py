"""Old and new JavaScript and TypeScript, compared by the real Node in the real sandbox."""

from contextlib import closing

import pytest

from hornet_pipeline.checks.behaviour.javascript_changes import code_change
from hornet_pipeline.evidence.operations import Operations
from hornet_pipeline.evidence.records import Records
from hornet_pipeline.workers import local, toolchain
from hornet_pipeline.workers.client import Worker
from support.comparisons import compared, edited, rows
from support.passed_changes import PassedChanges
from support.toolchains import needs, node_modules_with

pytestmark = needs("node")


COOKIE = {
    "index.js": "module.exports = require('./cookie')",
    "cookie.js": """
        'use strict'
        exports.cookie = function (name, options) {
          var text = name + '='
          if (options.maxAge !== undefined) text += '; Max-Age=' + options.maxAge
          return text
        }
        """,
    "a.test.js": """
        const { cookie } = require('.'), options = { maxAge: 60 }
        require('node:test')('cookie', () => cookie('id', options))
        """,
}


@pytest.mark.slow
def test_a_call_of_the_tests_is_varied_until_it_differs(changes):
    after = edited(COOKIE, "cookie.js", " !== undefined", "")
    assert rows(compared(changes, COOKIE, after, runs=["node --test"])) == [
        ('cookie("", {maxAge: 0})', '"=; Max-Age=0"', '"="')
    ]


@pytest.mark.slow
def test_a_right_refactoring_is_clean_whatever_the_clock_and_chance_say(changes):
    before = {
        "m.mjs": """
            export async function stamp(names) {
              await new Promise((resolve) => setTimeout(resolve, 60000));
              const all = [];
              for (let at = 0; at < names.length; at++) all.push(names[at] + "!");
              return [all, Date.now(), Math.random(), process.hrtime()].slice(0, 3);
            }"""
    }
    loop = 'for (let at = 0; at < names.length; at++) all.push(names[at] + "!");'
    after = edited(before, "m.mjs", loop, "names.forEach((name) => all.push(`${name}!`));")
    found = compared(changes, before, after, calls=["stamp(['a', 'b'.repeat(2)])"])
    assert found.calls > 10
    assert (found.differences, found.not_reached, found.not_compared) == ((), (), ())


@pytest.mark.slow
def test_an_unchanged_file_between_two_changed_ones_leads_to_the_old_code(changes):
    before = {
        "a.mjs": "import { b } from './b.mjs';\nexport const a = (n) => b(n) + 0;",
        "b.mjs": "import c from './c.cjs';\nexport const b = (n) => c.all().c(n);",
        "c.cjs": "exports.all = () => ({ c: (n) => n * 2 });",
    }
    after = edited(before, "a.mjs", " + 0", "") | edited(before, "c.cjs", "n * 2", "n * 3")
    assert rows(compared(changes, before, after, calls=["a(5)"])) == [("a(5)", "10", "15")]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "before", "after"),
    [
        ("items.sort()", "argument 1 is [2, 1]", "argument 1 is [1, 2]"),
        ("console.log('here')", 'prints ""', 'prints "here\\n"'),
        ("await 0; for (;;) {}", "undefined", "hangs"),
        ("items.first.name", "undefined", "throws TypeError"),
    ],
)
def test_what_is_compared_besides_results(changes, body, before, after):
    source = "export async function f(items) {{ if (items.join() === '2,1') {{ {} }} }}"
    old, new = {"m.mjs": source.format("")}, {"m.mjs": source.format(body)}
    assert rows(compared(changes, old, new, calls=["f([2, 1])"])) == [("f([2, 1])", before, after)]


@pytest.mark.slow
def test_no_line_counts_that_follows_a_throw_or_an_effect(changes):
    before = {
        "m.js": """\
            function fail() { throw new Error('no') }
            exports.f = (n) => {
              fail()
              return n + 1
            }
            exports.g = (n) => {
              try { require('fs').writeFileSync('made', n + 1 + '') } catch {}
            }
            exports.h = (n) => n === n ? n : n + 1
            exports.i = (n) => [
              fail(),
              n + 1]
            """
    }
    found = compared(changes, before, edited(before, "m.js", "n + 1", "n + 2"))
    assert (found.differences, found.not_reached) == ((), ("m.js:4", "m.js:7", "m.js:9", "m.js:10"))


@pytest.mark.slow
def test_what_cannot_be_loaded_is_not_compared(changes):
    before = {"a.js": "require('missing'); exports.f = () => 1", "b.jsx": "export const f = () => <b>1</b>"}
    found = compared(changes, before, {path: text.replace("1", "2") for path, text in before.items()})
    assert (found.not_compared, found.not_reached) == (("a.js", "b.jsx"), ())


@pytest.mark.slow
def test_a_fix_shows_what_else_it_changes(changes):
    before = {"m.js": "module.exports = function size(text) { return text.length }"}
    after = edited(before, "m.js", "text.length", "text.match(/\\S+/)[0].length")
    check = """node -e 'require("assert").equal(require("./m")("a "), 1)'"""
    found = compared(changes, before, after, behaviour="changes", checks=[check])
    assert (found.differences[0].objection, *rows(found)[0]) == ("crash", 'size("")', "0", "throws TypeError")


def test_an_undefined_name_is_a_crash_even_where_the_old_code_threw(changes):
    before = {"m.js": "exports.root = (n) => { if (n < 0) throw new RangeError('negative'); return n / 2 }"}
    after = edited(edited(before, "m.js", "n / 2", "Math.sqrt(n)"), "m.js", "RangeError", "RangeErr")
    check = """node -e 'require("assert").equal(require("./m").root(9), 3)'"""
    found = compared(changes, before, after, behaviour="changes", checks=[check])
    assert (found.differences[0].objection, found.differences[0].after) == ("crash", "throws ReferenceError")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("runner", "path", "source", "test"),
    [
        ("jest", "m.js", "exports.f = ({ code }) => code", "const { f } = require('./m')"),
        ("vitest", "m.ts", "export const f = ({ code }: Given): string => code", "import { f } from './m'"),
    ],
)
def test_calls_are_recorded_under_other_runners(tmp_path, bare_environment, runner, path, source, test):
    changes = PassedChanges(tmp_path, bare_environment)
    (tmp_path / "node_modules").symlink_to(node_modules_with(runner))
    tools = toolchain.local(tmp_path, str(bare_environment / "bin/python"), (), [], [])
    site, operations = local.sandbox(tmp_path / "workspace"), Operations(Records(tmp_path / "records"))
    changes.worker = Worker(site, "goal", tools, operations)
    test += "\nconst code = 'x'.repeat(3) + 'yz'\ntest('f', () => { f({ code }) })"
    before = {path: source, "m.test.js": test, "package.json": "{}"}
    after = {path: f"{source} === 'xxxy'.concat('z') ? '' : code"}
    command = f"node_modules/.bin/{runner}" + " run --globals" * (runner == "vitest")
    with closing(changes.worker):
        found = compared(changes, before, after, runs=[command])
    assert rows(found) == [('f({code: "xxxyz"})', '"xxxyz"', '""')]


def unsettled(tree_of, before, after):
    old = tree_of(before)
    new = old.with_files({path: text.encode() for path, text in after.items()})
    return sorted({(target.path, target.line) for target in code_change(old, new, list(after)).targets})


F, G = "function f(a) { return g(a) + 1 }\n", "function g(a) { return a * LIMIT }\n"
LIMIT = "const LIMIT = 5\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"m.js": F + G}, {"m.js": f"// Why\n{G}function f(a,) {{\n  return (g(a)) + 1;\n}}"}),
        (
            {"m.ts": "export function f(a, b) { const c = 'x'; return a.n + b + c }"},
            {
                "m.ts": "import type { A } from './a'\nexport interface B {}\n"
                'export function f<T>(a: A, b?: T): string { const c: string = "x"; return a!.n + (b as B) + c }'
            },
        ),
        (
            {"m.js": f"{LIMIT}{G}export {F}"},
            {"m.js": f"import {{ g }} from './g.js'\nexport {F}", "g.js": f"{LIMIT}export {G}"},
        ),
        (
            {"m.js": LIMIT + F + G + "module.exports = { f, g }"},
            {
                "m.js": "const { g } = require('./g')\n" + F + "module.exports = { f, g }",
                "g.js": LIMIT + G + "module.exports = { g }",
            },
        ),
    ],
)
def test_comments_types_and_moves_are_settled(tree_of, before, after):
    assert unsettled(tree_of, before, after) == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            f"{LIMIT}{G}export {F}",
            {"m.js": f"{LIMIT}import {{ g }} from './g'\nexport {F}", "g.js": f"export {G}"},
        ),
        (f"{G}export {F}", {"m.js": f"import {{ g }} from './g'\nexport {F}", "g.js": G}),
        (f"export {G}export {F}", {"m.js": f"{G}export {F}"}),
        (F + G + "module.exports = { f, g }", {"m.js": F + G + "module.exports = { f: g, g: f }"}),
        ("import { g } from 'a'\n" + F, {"m.js": "import { g } from 'b'\n" + F}),
        ("var a = 1\nvar b = a", {"m.js": "var b = a\nvar a = 1"}),
        ("start()\n" + F, {"m.js": F}),
        ("import './start'\n" + F, {"m.js": F}),
        ("'use strict'\n" + F, {"m.js": F}),
        ("const f = (a) => (a?.b).c", {"m.js": "const f = (a) => a?.b.c"}),
        ("const f = ([, a]) => a", {"m.js": "const f = ([a]) => a"}),
        ("function f(a) { if (a) { b(); c() } }", {"m.js": "function f(a) { if (a) { b() } c() }"}),
        ("function f(a) { return a }", {"m.js": "function f(a) { return\na }"}),
        ("function f(a) { for (;a;) b() }", {"m.js": "function f(a) { for (a;;) b() }"}),
        ("const f = (a) => `${a} b`", {"m.js": "const f = (a) => `${a}  b`"}),
    ],
)
def test_a_change_of_meaning_is_not_settled(tree_of, before, after):
    assert unsettled(tree_of, {"m.js": before}, after)
