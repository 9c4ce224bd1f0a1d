"""Write the patch, and the completion that links all the evidence by hash."""

from collections.abc import Iterator

from hornet_pipeline.checks.losses import Losses
from hornet_pipeline.checks.permissions import require_answers
from hornet_pipeline.coding.cells import file_hash
from hornet_pipeline.coding.session import Session
from hornet_pipeline.engine.graph import Step
from hornet_pipeline.evidence import layout
from hornet_pipeline.evidence.layout import ACCEPTED, CHECKPOINT, COMPLETION, PATCH, VIEWS, return_manifest
from hornet_pipeline.evidence.run import Accepted, ChangedFile, Completion, ReturnManifest
from hornet_pipeline.phases import Phase, step_names


def steps(session: Session) -> Iterator[Step]:
    records, snapshot = session.records, session.snapshot
    before = step_names(cell.id for cell in session.cells)[:-1]

    def inputs() -> dict[str, object]:
        return {"the evidence": [records.digest(layout.receipt(step)) for step in before]}

    def export() -> None:
        accepted = records.read(ACCEPTED, Accepted)
        tree = snapshot.at(accepted.tree)
        require_answers(session.run, tree.changed_from(snapshot))
        records.replace_bytes(PATCH, tree.store.patch(snapshot.id, tree.id))
        authors: dict[str, str] = {}
        for cell in session.cells:
            manifest = records.read(return_manifest(cell.id), ReturnManifest)
            authors |= dict.fromkeys(manifest.files, manifest.cell)
        changed = tree.changed_from(snapshot)
        files = tuple(ChangedFile(path, file_hash(tree, path), authors[path]) for path in changed)
        links = evidence_links()
        wordings = tuple(map(session.wording, session.cells))
        removed = Losses(snapshot, tree).labels()
        completion = Completion(
            snapshot.id, tree.id, files, wordings, accepted.concerns, links, removed, accepted.mended
        )
        records.replace(COMPLETION, completion)

    def evidence_links() -> dict[str, str]:
        unlinked = (CHECKPOINT, COMPLETION, *VIEWS)
        evidence = [name for name in records.names(layout.ALL_RECORDS) if name not in unlinked]
        for name in evidence:
            records.stored(name)  # a damaged record must not be vouched for
        return {name: records.digest(name) for name in (*evidence, PATCH, *records.names(layout.SUPERSEDED))}

    yield Step(Phase.EXPORT, (Phase.ACCEPT,), inputs, (PATCH, COMPLETION), export)
