"""Write the patch, and the completion that links all the evidence by hash."""

from collections.abc import Iterator

from hornet_pipeline.coding.cell_result import file_hash
from hornet_pipeline.coding.session import Session
from hornet_pipeline.engine.steps import Step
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
        records.replace_bytes(PATCH, tree.store.patch(snapshot.id, tree.id))
        returns = [records.read(return_manifest(cell.id), ReturnManifest) for cell in session.cells]
        authors = {path: manifest.cell for manifest in returns for path in manifest.files}
        files = tuple(
            ChangedFile(path, file_hash(tree, path), authors[path]) for path in tree.changed_from(snapshot)
        )
        evidence = [
            name for name in records.names(layout.ALL_RECORDS) if name not in (CHECKPOINT, COMPLETION, *VIEWS)
        ]
        for name in evidence:
            records.stored(name)  # a damaged record must not be vouched for
        links = {name: records.digest(name) for name in (*evidence, PATCH, *records.names(layout.SUPERSEDED))}
        wordings = tuple(map(session.wording, session.cells))
        records.replace(
            COMPLETION, Completion(snapshot.id, tree.id, files, wordings, accepted.unproven, links)
        )

    yield Step(Phase.EXPORT, (Phase.ACCEPT,), inputs, (PATCH, COMPLETION), export)
