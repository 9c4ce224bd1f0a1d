"""Examples and declared results. The worker makes the call; the comparing is done here."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import msgspec

from hornet_pipeline.checks.bench import Bench, report_lines
from hornet_pipeline.checks.findings import Finding
from hornet_pipeline.checks.names import Binding, Unbound, bind
from hornet_pipeline.manifest.examples import Example, literal, parse
from hornet_pipeline.manifest.goal import Check
from hornet_pipeline.source.tree import Tree

PROBE = 'python "$HORNET_INSIDE/probe.py"'


@dataclass(frozen=True)
class Answer:
    stage: str = "call"
    value: str | None = None
    foreign: str | None = None
    raised: tuple[str, ...] = ()
    message: str = ""
    frames: tuple[str, ...] = ()
    exit: int | None = None
    """Set when the process ended before it could answer."""
    stopped: str | None = None


def probe(
    bench: Bench, tree: Tree, calls: Sequence[tuple[str, list[Binding]]], timeout: int | None = None
) -> tuple[list[Answer], str]:
    """An answer for each call, and what the calls printed."""
    request = [{"expression": call, "bindings": [asdict(b) for b in bindings]} for call, bindings in calls]
    ran = bench.run(tree, PROBE, json.dumps(request), timeout=timeout)
    lines = report_lines(ran)
    stopped = bench.why_stopped(ran) or f"gave no answer: {ran.output.strip()[-300:]}"

    def answer(index: int) -> Answer:
        try:
            return msgspec.convert(next(line for line in lines if line.get("index") == index), Answer)
        except (StopIteration, msgspec.ValidationError):
            return Answer(stopped=stopped)

    return [answer(index) for index in range(len(calls))], ran.output


def example_of(check: Check) -> Example:
    return Example(check.target) if check.kind == "result" else parse(check.target)


def run_examples(bench: Bench, tree: Tree, checks: Sequence[Check]) -> list[Finding]:
    findings: dict[str, Finding] = {}
    calls: dict[Check, tuple[str, list[Binding]]] = {}
    for check in checks:
        call = example_of(check).call
        try:
            calls[check] = call, bind(tree, call, check.lookup)
        except Unbound as error:
            findings[check.id] = Finding(check.id, check.label, False, str(error), undefined=error.name)
    if calls:
        answers, output = probe(bench, tree, list(calls.values()))
        for check, answer in zip(calls, answers, strict=True):
            problem, observed = _compare(check, answer)
            findings[check.id] = Finding(check.id, check.label, not problem, problem or "", output, observed)
    return [findings[check.id] for check in checks]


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


def _compare(check: Check, answer: Answer) -> tuple[str | None, str | None]:
    """What is wrong, if anything, and what was observed."""
    example = example_of(check)
    call = example.call
    if answer.stopped:
        return f"{call} {answer.stopped}", None
    if answer.raised:
        error = "\n".join([f"{answer.raised[0]}: {answer.message}".removesuffix(": "), *answer.frames])
        if answer.stage == "import":
            return f"the import raised {error}", None
        # With no frame in the project, the example itself is at fault: a wrong name never ran its code.
        ran = answer.frames or answer.raised[0] not in ("NameError", "AttributeError")
        if ran and example.raises in answer.raised:
            return None, f"raises {example.raises}"
        return f"{call} raised {error}", f"raises {answer.raised[0]}" if answer.frames else None
    if answer.foreign:
        return f"{call} returned an object of type {answer.foreign[:80]}, not a plain value", None
    if answer.value is None:
        return f"{call} ended the process (exit {answer.exit}) instead of returning", None
    got = f"{call} returned {answer.value[:300]}"
    try:
        value = literal(answer.value)
    except ValueError:  # inf or nan
        return None if check.type == "float" and answer.value.lstrip("-") in ("inf", "nan") else got, None
    kind, observed = "None" if value is None else type(value).__name__, f"== {answer.value}"
    if check.kind == "result":
        return None if kind == check.type else f"{got}, of type {kind}, not {check.type}", observed
    if example.expected is None:
        return f"{got}, but must raise {example.raises}", observed
    expected = literal(example.expected)
    if same(value, expected):
        return None, observed
    types = " (the types differ)" if value == expected else ""
    return f"{got}, expected {example.expected[:300]}{types}", observed
