"""What a finished cell leaves behind."""

from hornet_pipeline.checks.findings import Verdict
from hornet_pipeline.coding.attempts import Attempt
from hornet_pipeline.coding.cells import CellInputs
from hornet_pipeline.coding.job import Job
from hornet_pipeline.evidence import layout
from hornet_pipeline.evidence.layout import return_manifest
from hornet_pipeline.evidence.run import ReturnManifest
from hornet_pipeline.hashing import sha256
from hornet_pipeline.manifest.goal import Cell
from hornet_pipeline.source.tree import Tree


def file_hash(tree: Tree, path: str) -> str | None:
    content = tree.content(path)
    return sha256(content.data) if content else None


def write_return(cell: Cell, job: Job, winner: Attempt) -> list[str]:
    """Returns the records, besides the return manifest, that the cell's receipt must cover."""
    assert winner.verdict and winner.outcome.verification
    start = job.start
    tree = start.at(winner.verdict.tree)
    hashes = {path: file_hash(tree, path) for path in tree.changed_from(start)}
    files = [_changed_file(start, tree, path, digest) for path, digest in hashes.items()]
    job.records.replace(job.folder.changes, {"start": start.id, "tree": tree.id, "files": files})
    result = _result(cell, winner.verdict)
    all_origins = dict.fromkeys(attempt.outcome.origin for attempt in job.attempts)
    origins = tuple(filter(job.records.exists, all_origins))
    manifest = ReturnManifest(
        cell.id, job.folder.path, start.id, tree.id, result, hashes, winner.outcome.verification, origins
    )
    job.records.replace(return_manifest(cell.id), manifest)
    return [*job.records.names(job.folder.all_records), *origins]


def write_empty_return(inputs: CellInputs) -> list[str]:
    """For a cell of a goal that is met already. It has no job, and rests on the checks' first results."""
    cell, tree, records = inputs.cell, inputs.start.id, inputs.session.records
    name, verdict = records.next_name(layout.MET_ALREADY), Verdict(tree, inputs.acceptance.before)
    records.add(name, verdict)
    manifest = ReturnManifest(cell.id, "", tree, tree, _result(cell, verdict), {}, name, ())
    records.replace(return_manifest(cell.id), manifest)
    return [name]


def _result(cell: Cell, verdict: Verdict) -> dict[str, str | None]:
    value = _observed_value(verdict, f"{cell.id}-result")
    return {"type": cell.result.type, "of": cell.result.of, "value": value}


def _changed_file(start: Tree, tree: Tree, path: str, digest: str | None) -> dict[str, str | None]:
    return {
        "path": path,
        "sha256": digest,
        "content": _text(tree.read(path)),
        "diff": _text(tree.store.patch(start.id, tree.id, path)),
    }


def _text(data: bytes | None) -> str | None:
    # Bytes that are not UTF-8 survive as escaped surrogates.
    return None if data is None else data.decode(errors="surrogateescape")


def _observed_value(verdict: Verdict, check_id: str) -> str | None:
    for finding in verdict.findings:
        if finding.id == check_id:
            return finding.observed and finding.observed.removeprefix("== ")
    return None
