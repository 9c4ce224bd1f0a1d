"""Each runner for real. Those that are not installed are skipped, but `make test` installs Node's."""

import json

import pytest

from hornet_pipeline.checks.testing.gates import explain, run_test_checks
from hornet_pipeline.manifest.goal import Check
from support.project import edit
from support.toolchains import (
    DEBIAN_MAVEN,
    HAS_MAVEN,
    folders_of,
    mounts,
    needs,
    node_modules_with,
    suite_in_sandbox,
    with_replaced,
)
from support.verdicts import judged, replace

pytestmark = pytest.mark.slow


def mend(project, file, check, broken, failing, flags=()):
    """`file` has `n + 2` for double. One fix breaks a test that another, already failing, could hide."""
    keys = {"checks": [{"test": check}], "cells": [{"task": "Go."}]}
    project.manifest(goal="Make double return twice n.", files=[file], **keys)
    result = judged(
        project,
        (replace(file, "n + 2", "n * 5 - 9"), f"{broken} failed"),
        (replace(file, "n * 5 - 9", "n * 2"), "passed"),
        flags=flags,
    )
    assert sorted(result.json["already_failing"]) == sorted(failing)
    assert not result.json["concerns"]
    return project.server.prompts


def follow(project, suite, file, check, broken, failing, granted=()):
    """The same two changes as `mend` makes, without a build. Returns what is said of the broken test."""
    with suite_in_sandbox(project, suite, granted) as (commands, tests):
        assert sorted(tests.baseline.already_failing) == sorted(failing)
        wrong, right = (with_replaced(tests.snapshot, file, "n + 2", new) for new in ("n * 5 - 9", "n * 2"))
        checks = [Check("named", "test", check)]
        assert run_test_checks(commands, right, checks, tests, ())[0].passed
        assert tests.broken(commands, right, tests.run(commands, right), ()) == []
        said = explain(tests.run(commands, wrong), [broken])
    assert said.startswith(f"{broken} failed")
    return said


def javascript(project, script, head, equal, ending="js"):
    def test(title, n, expected):
        return f"it({title!r}, () => {{ {equal.format(f'double({n})', expected)}; }});"

    project.write(
        {
            "package.json": json.dumps({"scripts": {"test": script}}),
            "double.js": "exports.double = function (n) {\n  return n + 2;\n};\n",
            f"a.test.{ending}": f"""
                {head}
                describe("double", () => {{
                  {test("never will", 2, 5)}
                  {test("of three", 3, 6)}
                }});
                """,
            f"b.test.{ending}": f"{head}\n{test('holds', 2, 4)}\nit.skip('later', () => {{}});\n",
        }
    )
    return [f"a.test.{ending}::double::never will", f"a.test.{ending}::double::of three"]


NODE = """const { describe, it } = require("node:test"), assert = require("node:assert");"""
DOUBLE = """const { double } = require("./double.js");"""


@needs("node")
def test_node_under_make_and_another_reporter(project):
    failing = javascript(project, "node --test", NODE + DOUBLE, "assert.strictEqual({}, {})")
    project.write({"Makefile": "test:\n\tnode --test --test-reporter=dot\n"})
    check = "a.test.js::double > of three"
    assert "1 !== 4" in follow(project, "make test", "double.js", check, "b.test.js::holds", failing)


@needs("node")
def test_a_test_yet_to_be_written_and_one_that_is_retired(project):
    javascript(project, "node --test", NODE + DOUBLE, "assert.strictEqual({}, {})")
    (project.folder / "a.test.js").unlink()  # its failing tests would be repeated
    keys = {"files": ["double.js", "c.test.js"], "cells": [{"task": "Go."}], "retire": ["node::holds"]}
    keys["suite"] = "node --test"  # npm would double the time
    project.manifest(goal="Make double return 7.", checks=[{"test": "node::is seven"}], **keys)
    new = edit("c.test.js", f"{NODE}{DOUBLE}\nit('is seven', () => assert.equal(double(1), 7));")
    judged(
        project,
        (replace("double.js", "n + 2", "7"), "node::is seven was never reached"),
        (new, "passed"),
        flags=["--strategy", "direct"],
    )


@needs("node")
def test_a_misspelt_name_costs_no_request(project):
    project.write({"double.js": "", "a.test.js": f"{NODE}it('three', () => {{}});"})
    project.manifest(
        goal="Mend double.", files=["double.js"], checks=[{"test": "node::thre3"}], suite="node --test"
    )
    assert "no test is named thre3" in project.build().reason and not project.server.requests


@pytest.mark.parametrize("runner", ["jest", "vitest"])
def test_jest_and_vitest(project, runner):
    (project.folder / "node_modules").symlink_to(node_modules_with(runner))
    if runner == "jest":
        script, head, ending = "NODE_OPTIONS=--no-warnings jest --bail -i", DOUBLE, "js"
    else:
        head = 'import { describe, it, expect } from "vitest"; import { double } from "./double.js";'
        script, ending = "vitest run --bail 1 --no-cache", "ts"
    failing = javascript(project, script, head, "expect({}).toBe({})", ending)
    said = follow(project, "npm test", "double.js", f"{runner}::of three", f"b.test.{ending}::holds", failing)
    assert "Received: 1" in said or "expected 1 to be 4" in said


@needs("cargo")
def test_cargo_goes_on_after_a_failing_unit_test(project):
    project.write(
        {
            "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n',
            "src/lib.rs": "pub mod sums;\n",
            "src/sums.rs": """
                pub fn double(n: i32) -> i32 {
                    n + 2
                }

                #[cfg(test)]
                mod tests {
                    #[test]
                    fn never() { assert_eq!(super::double(2), 5); }
                    #[test]
                    fn three() { assert_eq!(super::double(3), 6); }
                }
                """,
            "tests/outside.rs": "#[test]\nfn holds() { assert_eq!(calc::sums::double(2), 4); }\n",
        }
    )
    failing = ["src/sums.rs::sums::tests::never", "src/sums.rs::sums::tests::three"]
    check, broken = "cargo::sums::tests::three", "tests/outside.rs::holds"
    said = follow(project, "cargo test --offline", "src/sums.rs", check, broken, failing, folders_of("cargo"))
    assert "left: 1" in said


@needs("go")
def test_go_goes_on_after_a_panic(project):
    project.write(
        {
            "go.mod": "module example.invalid/calc\n\ngo 1.20\n",
            "sums/sums.go": "package sums\n\nfunc Double(n int) int {\n\treturn n + 2\n}\n",
            "sums/sums_test.go": """
                package sums

                import "testing"

                func TestNever(t *testing.T) { panic("never") }

                func TestDouble(t *testing.T) {
                    for name, n := range map[string]int{"two": 2, "three": 3} {
                        t.Run(name, func(t *testing.T) {
                            if got := Double(n); got != n+n {
                                t.Errorf("got %d", got)
                            }
                        })
                    }
                }
                """,
        }
    )
    file = "sums/sums_test.go"
    failing, broken = [f"{file}::TestNever", f"{file}::TestDouble/three"], f"{file}::TestDouble/two"
    assert "got 1" in mend(project, "sums/sums.go", "go::TestDouble/three", broken, failing, mounts("go"))[1]


def pom(name, body):
    head = f"<modelVersion>4.0.0</modelVersion><groupId>calc</groupId><artifactId>{name}</artifactId>"
    return f"<project>{head}<version>1</version>{body}</project>"


def module(name, *needed):
    wanted = [("junit", "junit", "4.x"), *(("calc", other, "1") for other in needed)]
    form = "<dependency><groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version></dependency>"
    source = (
        "<maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target>"
    )
    listed = "".join(form.format(*each) for each in wanted)
    return pom(name, f"<properties>{source}</properties><dependencies>{listed}</dependencies>")


def java_test(name, **cases):
    form = "  @org.junit.Test public void {}() {{ org.junit.Assert.assertEquals({}, Sums.twice({})); }}\n"
    methods = "".join(form.format(method, expected, n) for method, (n, expected) in cases.items())
    return f"package calc;\npublic class {name} {{\n{methods}}}\n"


@pytest.mark.skipif(not HAS_MAVEN, reason="Debian's Maven plugins are not installed")
def test_maven_goes_on_to_a_module_that_needs_a_failing_one(project):
    file, first = "core/src/main/java/calc/Sums.java", "core/src/test/java/calc/SumsTest.java"
    second = "app/src/test/java/calc/AppTest.java"
    project.write(
        {
            ".mvn/maven.config": f"-Dmaven.repo.local={DEBIAN_MAVEN}",
            "pom.xml": pom(
                "all",
                "<packaging>pom</packaging><modules><module>core</module><module>app</module></modules>",
            ),
            "core/pom.xml": module("core"),
            "app/pom.xml": module("app", "core"),
            file: "package calc;\npublic class Sums {\n  public static int twice(int n) {\n    return n + 2;\n  }\n}\n",
            first: java_test("SumsTest", never=(2, 5), three=(3, 6)),
            second: java_test("AppTest", holds=(2, 4)),
        }
    )
    failing = [f"{first}::SumsTest::never", f"{first}::SumsTest::three"]
    check, broken = "maven::calc.SumsTest#three", f"{second}::AppTest::holds"
    assert "but was:<1>" in mend(project, file, check, broken, failing, mounts("mvn"))[1]


JUNIT_RUNNER = """
. ./double.sh
one() {
    printf '<testcase classname="sums" name="%s">' "$1"
    [ "$(double "$2")" = "$3" ] || printf '<failure message="got %s"/>' "$(double "$2")"
    echo '</testcase>'
}
mkdir out
{ echo '<testsuite>'; one never 2 5; one three 3 6; one holds 2 4; echo '</testsuite>'; } > out/any-name.xml
"""


@pytest.mark.parametrize("ending", ["! grep -q failure out/*.xml", "cat out/*.xml; rm -r out; false"])
def test_junit_xml_is_found_in_a_file_or_in_the_output(project, ending):
    project.write(
        {"double.sh": "double() {\n    n=$1\n    echo $((n + 2))\n}\n", "run.sh": JUNIT_RUNNER + ending}
    )
    failing = ["junit::sums::never", "junit::sums::three"]
    assert "got 1" in follow(project, "sh run.sh", "double.sh", "junit::three", "junit::sums::holds", failing)


def test_a_report_that_is_only_a_tests_data_does_not_explain_an_exit_code(trial):
    report = '<testsuite><testcase name="a"><failure/></testcase><testcase name="b"/></testsuite>'
    files = {"notes.txt": "old\nkept\n", "run.sh": f"echo '{report}' > made.xml\ngrep -q kept notes.txt"}
    tried = trial(files, suite="sh run.sh")
    assert "exited with 1" in tried.failure({"notes.txt": "new\nlost\n"})
    assert tried.verdict({"notes.txt": "new\nkept\n"}).passed
