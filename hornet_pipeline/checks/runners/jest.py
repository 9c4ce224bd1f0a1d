"""Jest and Vitest, which write the same JSON. `npm test` finds them; see node.py."""

from collections.abc import Sequence

import msgspec

from hornet_pipeline.checks.runners.base import TestRunner
from hornet_pipeline.checks.runners.results import Line, Namesakes, Results, shaped
from hornet_pipeline.source.tree import Tree


class _Test(msgspec.Struct, rename="camel"):
    title: str
    status: str
    ancestor_titles: list[str] = []
    failure_messages: list[str] | None = None
    duration: float | None = None


class _File(msgspec.Struct, rename="camel"):
    name: str
    status: str
    assertion_results: list[_Test]
    message: str = ""


class Jest(TestRunner):
    name = "jest"
    knows_files = True
    usual_command = "npx --no-install jest"
    noise = (
        r"\s+at .*node_modules/",
        r"\s+at .*\(<anonymous>\)$",
        "Test results written to",
        "JSON report written",
    )
    framework = "Jest"
    suffixes = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")
    project_files = ("package.json",)

    def read_report(self, lines: Sequence[Line], tree: Tree, found: Results) -> None:
        for file in shaped(lines, _File):
            names = Namesakes()
            for test in file.assertion_results:
                name = "::".join([file.name, *filter(None, test.ancestor_titles), test.title])
                outcome = test.status if test.status in ("passed", "failed") else "skipped"
                detail = "\n".join(test.failure_messages or ())
                found.add(names.unique(name), outcome, detail, (test.duration or 0) / 1000)
            # It could not be loaded, or a hook around its tests failed.
            if file.status == "failed" and not any(
                test.status == "failed" for test in file.assertion_results
            ):
                found.add(file.name, "failed", file.message)


class Vitest(Jest):
    name = "vitest"
    usual_command = "npx --no-install vitest run"
    framework = "Vitest"
