"""Check the final tree afresh, against everything."""

from collections.abc import Iterator

from hornet_pipeline.coding.cells import Rejection
from hornet_pipeline.coding.session import Again, Session, Step
from hornet_pipeline.evidence.run import (
    ACCEPTANCE,
    ACCEPTED,
    BASELINE,
    Accepted,
    ReturnManifest,
    return_manifest,
)


def steps(session: Session) -> Iterator[Step]:
    records, last = session.records, session.cells[-1]

    def inputs() -> dict[str, object]:
        return {
            "the final tree": records.digest(return_manifest(last.id)),
            "the checks": (records.digest(ACCEPTANCE), records.digest(BASELINE), session.plan.files),
        }

    def accept() -> list[str]:
        tree = session.snapshot.at(records.read(return_manifest(last.id), ReturnManifest).tree)
        criteria = session.goal_criteria()
        name, verdict = session.judge(tree, criteria, "verification/accept-")
        if not verdict.passed:
            records.add(records.next_name("rejections/"), Rejection(tree.id))
            session.note("The change passed once and failed now, so its cell goes on.")
            raise Again
        rewritten = tuple(change.path for change in tree.changes_from(session.snapshot) if change.before)
        records.replace(
            ACCEPTED, Accepted(tree.id, name, criteria.acceptance.why_unproven(verdict, rewritten))
        )
        return [name]

    yield Step("accept", (f"cell:{last.id}",), inputs, (ACCEPTED,), accept)
