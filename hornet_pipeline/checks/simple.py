"""`file` and `run` checks."""

from hornet_pipeline.checks.bench import Bench
from hornet_pipeline.checks.digest import digest
from hornet_pipeline.checks.findings import Finding
from hornet_pipeline.manifest.goal import Check
from hornet_pipeline.source.text import shown
from hornet_pipeline.source.tree import Tree


def _unmet(check: Check, text: str) -> list[str]:
    return [
        *(f"does not contain {term!r}" for term in check.contains if term not in text),
        *(f"contains {term!r}" for term in check.lacks if term in text),
    ]


def check_file(check: Check, data: bytes | None) -> Finding:
    if data is None:
        return Finding(check.id, check.label, False, f"{check.target} does not exist")
    problems = _unmet(check, shown(check.target, data) or data.decode(errors="replace"))
    if len(data) < check.min_bytes:
        problems.append(f"has {len(data)} bytes, fewer than {check.min_bytes}")
    detail = f"{check.target} {' and '.join(problems)}" if problems else ""
    return Finding(check.id, check.label, not problems, detail)


def run_command(bench: Bench, tree: Tree, check: Check) -> Finding:
    ran = bench.run(tree, check.target)
    if stopped := bench.why_stopped(ran):
        problem = stopped
    elif ran.exit:
        problem = f"exited with {ran.exit}"
    else:
        problem = " and ".join(f"its output {unmet}" for unmet in _unmet(check, ran.output))
    detail = f"`{check.target}`: {problem}\n{digest(ran.output)}".strip() if problem else ""
    return Finding(check.id, check.label, not problem, detail, ran.output)
