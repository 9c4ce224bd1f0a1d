"""Search in JavaScript and TypeScript, with the real runners."""

import pytest

from hornet_pipeline.checks.testing.node_versions import NodeVersions
from hornet_pipeline.checks.testing.outcomes import Selection, run_suite
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.locating.coverage import measure
from support.searching import drawing
from support.toolchains import needs, node_modules_with, suite_in_sandbox

pytestmark = needs("node")

CODE = """\
{head}
function clamp(value) {{
  if (value > 100) {{
    return 100;
  }}
  // It is small enough.
  return value;
}}
function total(values) {{
  let sum = 1;
  for (const value of values) sum += clamp(value);
  return sum;
}}
clamp(500);
{exports} {{ clamp, total }};
"""
TESTS = """
    {imports}
    describe("sums", () => {{
      it("clamps", () => {{ assert.equal(clamp(500), 100); }});
      it("adds", async () => {{ await null; assert.equal(total([2, 3]), 5); }});
    }});
"""
REQUIRES = 'const assert = require("assert"), { clamp, total } = require("./sums.js");'
IMPORTS = 'import assert from "assert"; import { clamp, total } from "./sums";'


def write_sums(project, runner, script=None):
    """The faulty file's name."""
    file, head, exports, imports = "sums.js", '"use strict";', "module.exports =", REQUIRES
    if runner == "node":
        imports += 'const { describe, it } = require("node:test");'
    else:
        (project.folder / "node_modules").symlink_to(node_modules_with(runner))
    if runner == "vitest":
        file, head, exports = "sums.ts", "interface Gone {}", "export"
        imports = IMPORTS + 'import { describe, it } from "vitest";'
    script = script or {"node": "node --test", "jest": "jest", "vitest": "vitest run"}[runner]
    files = {file: CODE.format(head=head, exports=exports), "sums.test.js": TESTS.format(imports=imports)}
    project.write(files | {"package.json": f'{{"scripts": {{"test": "{script}"}}}}'})
    return file


def screened(commands, tree, file, starts):
    """For each first value of the sum, whether the failing test passes."""
    versions = [tree.read(file).replace(b"sum = 1", b"sum = " + start) for start in starts]
    in_turn = NodeVersions(commands, file, versions, 60)
    run_suite(in_turn, tree, "npm test", Selection(files=("sums.test.js",)))
    return ["sums.test.js::sums::adds" in in_turn.passed[number] for number in range(len(starts))]


@pytest.mark.parametrize("runner", ["jest", "vitest"])
def test_a_runner_that_transforms_code_gives_lines_of_the_source_and_screens_versions(project, runner):
    file = write_sums(project, runner)
    with suite_in_sandbox(project, "npm test") as (commands, tests):
        traces = measure(commands, tests.snapshot, tests, ["sums.test.js::sums::adds"])
        passes = screened(commands, tests.snapshot, file, [b"0", b"(", b"2"])
    assert [(trace.covered_by, trace.passed, trace.ran[file]) for trace in traces] == [
        ("sums.test.js::sums::clamps", True, [2, 3, 4]),
        ("sums.test.js::sums::adds", False, [2, 3, 7, 9, 10, 11, 12]),
    ]
    assert passes == [True, False, False]


def test_each_version_is_built_and_one_that_loops_is_ended(project):
    write_sums(project, "node", "cp source.js sums.js && node --test")
    (project.folder / "sums.js").rename(project.folder / "source.js")
    with suite_in_sandbox(project, None) as (commands, tests):
        assert screened(commands, tests.snapshot, "source.js", [b"0; for (;;)", b"0"]) == [False, True]


def test_subtests_and_plain_scripts_have_traces(project):
    write_sums(project, "node")
    nested = """
        require("node:test")("outer", async (t) => {
          clamp(1);
          await t.test("inner", () => { assert.equal(total([]), 0); });
        });
    """
    project.write({"sums.test.js": REQUIRES + nested, "plain.test.js": f"{REQUIRES} assert(!total([]));"})
    with suite_in_sandbox(project, "node --test") as (commands, tests):
        traces = measure(commands, tests.snapshot, tests, ["."])
    assert {trace.covered_by: trace.ran["sums.js"] for trace in traces if not trace.passed} == {
        "plain.test.js": [2, 3, 4, 9, 10, 11, 12],
        "sums.test.js::outer::inner": [2, 3, 7, 9, 10, 11, 12],
    }


def test_fix_mends_a_function_by_search(project, llama):
    write_sums(project, "node")
    llama.respond = drawing({}, [("sum =", " 2", 0.4), ("sum =", " 0", 0.4)])
    result = project.hornet("fix", "--strategy", "search")
    assert result.code == 0, result.out + result.err
    (patch,) = project.folder.glob(".hornet/runs/*/changes.patch")
    assert b"+  let sum = 0;\n" in patch.read_bytes()


@pytest.mark.parametrize(
    ("code", "names"),
    [
        ("exports.f = function () {\n};\nA.prototype.g = () => {\n};", ["exports.f", "A.prototype.g"]),
        ("module.exports = function () {\n  function local() {}\n};", ["module.exports"]),
        ("var f = module.exports = function () {\n};", ["module.exports"]),
        ("A.prototype = {\n  f: function () {\n  },\n  g() {\n  },\n};", ["A.prototype.f", "A.prototype.g"]),
        ("(function (make) {\n  make();\n})(function () {\n  function f() {\n  }\n});", ["f"]),
        ("(function () {\n  var f = function () {\n  };\n}).call(this);", ["f"]),
        ("define([], function () {\n  return {\n    f() {\n    },\n  };\n});", ["f"]),
        ("export default function () {\n}\nconst f = once(() => {\n});", ["default", "f"]),
        ("test('a', () => {\n  function local() {}\n});", []),
    ],
)
def test_functions_are_found_in_each_style_of_module(code, names):
    assert [each.name for each in language_of("a.js").definitions(code) if each.kind == "function"] == names
