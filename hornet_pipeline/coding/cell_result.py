"""What a finished cell leaves behind."""

from hornet_pipeline.coding.attempts import Attempt
from hornet_pipeline.coding.job import Job
from hornet_pipeline.evidence.layout import return_manifest
from hornet_pipeline.evidence.run import ReturnManifest
from hornet_pipeline.hashing import sha256
from hornet_pipeline.source.tree import Tree


def file_hash(tree: Tree, path: str) -> str | None:
    content = tree.content(path)
    return sha256(content.data) if content else None


def write_return(job: Job, winner: Attempt) -> list[str]:
    """Returns the records, besides the return manifest, that the cell's receipt must cover."""
    assert winner.verdict and winner.outcome.verification
    cell, start, tree = job.cell, job.start, job.start.at(winner.verdict.tree)
    hashes = {path: file_hash(tree, path) for path in tree.changed_from(start)}

    def text(data: bytes | None) -> str | None:
        # Bytes that are not UTF-8 survive as escaped surrogates.
        return None if data is None else data.decode(errors="surrogateescape")

    files = [
        {
            "path": path,
            "sha256": digest,
            "content": text(tree.read(path)),
            "diff": text(tree.store.patch(start.id, tree.id, path)),
        }
        for path, digest in hashes.items()
    ]
    job.records.replace(job.folder.changes, {"start": start.id, "tree": tree.id, "files": files})
    observed = next((f.observed for f in winner.verdict.findings if f.id == f"{cell.id}-result"), None)
    result = {
        "type": cell.result.type,
        "of": cell.result.of,
        "value": observed and observed.removeprefix("== "),
    }
    origins = tuple(
        dict.fromkeys(a.outcome.origin for a in job.attempts if job.records.exists(a.outcome.origin))
    )
    manifest = ReturnManifest(
        cell.id, job.folder.path, start.id, tree.id, result, hashes, winner.outcome.verification, origins
    )
    job.records.replace(return_manifest(cell.id), manifest)
    return [*job.records.names(job.folder.all_records), *origins]
