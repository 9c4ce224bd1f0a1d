"""Examples and declared results. The worker makes the call; the comparing is done here."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

import msgspec

from hornet_pipeline.checks import async_examples
from hornet_pipeline.checks.commands import CommandRunner, report_lines
from hornet_pipeline.checks.findings import Finding
from hornet_pipeline.checks.testing.conditions import with_suite_variables
from hornet_pipeline.languages.python.example_names import Binding, Unbound, bind
from hornet_pipeline.manifest.examples import Example, literal, parse
from hornet_pipeline.manifest.goal import Check
from hornet_pipeline.source.tree import Tree

PROBE = 'python "$HORNET_INSIDE/probe.py"'
_SECONDS = 10


@dataclass(frozen=True)
class ProbeResult:
    stage: str = "call"
    value: str | None = None
    foreign: str | None = None
    raised: tuple[str, ...] = ()
    message: str = ""
    frames: tuple[str, ...] = ()
    exit: int | None = None
    """Set when the process ended before it could answer."""
    stopped: str | None = None
    awaited: bool = False

    @property
    def has_run(self) -> bool:
        """The call got as far as the project's code."""
        return self.stage == "call" and bool(self.value or self.foreign or self.frames)


def probe(
    commands: CommandRunner,
    tree: Tree,
    calls: Sequence[tuple[str, list[Binding]]],
    timeout: int | None = None,
) -> tuple[list[ProbeResult], str]:
    """An answer for each call, and what the calls printed."""
    request = []
    for call, bindings in calls:
        request.append(
            {"expression": async_examples.with_awaits(call)[0], "bindings": list(map(asdict, bindings))}
        )
    ran = commands.run(tree, with_suite_variables(commands, PROBE), json.dumps(request), timeout=timeout)
    lines = report_lines(ran)
    stopped = commands.why_stopped(ran) or f"gave no answer: {ran.output.strip()[-300:]}"

    def result(index: int) -> ProbeResult:
        with suppress(msgspec.ValidationError):
            for line in lines:
                if line.get("index") == index:
                    return msgspec.convert(line, ProbeResult)
        return ProbeResult(stopped=stopped)

    return [result(index) for index in range(len(calls))], ran.output


def example_of(check: Check) -> Example:
    return Example(check.target) if check.kind == "result" else parse(check.target)


def run_examples(commands: CommandRunner, tree: Tree, checks: Sequence[Check]) -> list[Finding]:
    findings: dict[str, Finding] = {}
    calls: dict[Check, tuple[str, list[Binding]]] = {}
    for check in checks:
        call = example_of(check).call
        try:
            calls[check] = call, bind(tree, call, check.lookup)
        except Unbound as error:
            findings[check.id] = Finding(
                check.id, check.label, False, str(error), undefined=error.name, ambiguous=error.ambiguous
            )
    if calls:
        results, output = probe(commands, tree, list(calls.values()))
        for check, result in zip(calls, results, strict=True):
            problem, observed = _compare(check, result)
            raised = result.raised[0] if result.raised else None
            awaited = _is_async(tree, *calls[check], result)
            findings[check.id] = Finding(
                check.id,
                check.label,
                not problem,
                problem or "",
                output,
                observed,
                raised=raised,
                awaited=awaited,
            )
    return [findings[check.id] for check in checks]


def _is_async(tree: Tree, call: str, bindings: Sequence[Binding], result: ProbeResult) -> bool:
    if result.awaited or result.has_run:
        return result.awaited
    texts = [tree.text(binding.path) or "" for binding in bindings if binding.path]
    return async_examples.declares_async(texts, async_examples.with_awaits(call)[1])


def same(a: Any, b: Any) -> bool:
    """Equal in value and in type, all the way down."""
    if type(a) is not type(b) or a != b:
        return False
    if isinstance(a, list | tuple):
        return all(map(same, a, b))
    if isinstance(a, dict | set):
        twins = {key: key for key in b}
        return all(same(key, twins[key]) and (isinstance(a, set) or same(a[key], b[key])) for key in a)
    return True


def _compare(check: Check, result: ProbeResult) -> tuple[str | None, str | None]:
    """What is wrong, if anything, and what was observed."""
    example = example_of(check)
    call = example.call
    if result.stopped:
        return f"{call} {result.stopped}", None
    if result.has_run and (mismatch := async_examples.mismatch(check, call, result.awaited)):
        return mismatch, None
    if result.raised:
        return _compare_raised(example, result)
    if result.foreign:
        return f"{call} returned an object of type {result.foreign[:80]}, not a plain value", None
    if result.value is None:
        return f"{call} ended the process (exit {result.exit}) instead of returning", None
    return _compare_returned(check, example, result.value)


def _compare_raised(example: Example, result: ProbeResult) -> tuple[str | None, str | None]:
    exception = result.raised[0]
    headline = f"{exception}: {result.message}".removesuffix(": ")
    error = "\n".join([headline, *result.frames])
    if result.stage == "import":
        return f"the import raised {error}", None
    # With no frame in the project, the example itself is at fault: a wrong name never ran its code.
    ran = result.frames or exception not in ("NameError", "AttributeError")
    if ran and example.raises in result.raised:
        return None, f"raises {example.raises}"
    observed = f"raises {exception}" if result.frames else None
    return f"{example.call} raised {error}", observed


def _compare_returned(check: Check, example: Example, returned: str) -> tuple[str | None, str | None]:
    got = f"{example.call} returned {returned[:300]}"
    try:
        value = literal(returned)
    except ValueError:  # inf or nan
        if check.type == "float" and returned.lstrip("-") in ("inf", "nan"):
            return None, None
        return got, None
    observed = f"== {returned}"
    if check.kind == "result":
        kind = "None" if value is None else type(value).__name__
        if kind == check.type:
            return None, observed
        return f"{got}, of type {kind}, not {check.type}", observed
    if example.expected is None:
        return f"{got}, but must raise {example.raises}", observed
    expected = literal(example.expected)
    if same(value, expected):
        return None, observed
    problem = f"{got}, expected {example.expected[:300]}"
    if value == expected:
        problem += " (the types differ)"
    return problem, observed


def results_of(
    commands: CommandRunner, tree: Tree, calls: Mapping[str, tuple[str, ...]]
) -> dict[str, ProbeResult]:
    """Each call comes with the files where its names are looked up. One whose names are not found is left out."""
    bound = {}
    for call, lookup in calls.items():
        try:
            bound[call] = bind(tree, call, lookup)
        except Unbound:
            continue
    # With a network a call may have effects, so none is made.
    if not bound or commands.worker.site.network:
        return {}
    results, _ = probe(commands, tree, list(bound.items()), min(_SECONDS, commands.timeout))
    return dict(zip(bound, results, strict=True))
