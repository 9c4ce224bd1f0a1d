"""Check the final tree afresh, against everything."""

from collections.abc import Iterator
from dataclasses import replace

from hornet_pipeline.coding.cells import Rejection
from hornet_pipeline.coding.final_concerns import dropped_lines, mended_concerns, partial_fix, refused_edits
from hornet_pipeline.coding.review import saved_objection
from hornet_pipeline.coding.search.second_opinion import saved_doubt
from hornet_pipeline.coding.session import Session
from hornet_pipeline.concerns import ConcernKind
from hornet_pipeline.engine.graph import Step
from hornet_pipeline.errors import RedoSteps
from hornet_pipeline.evidence import layout
from hornet_pipeline.evidence.layout import ACCEPTANCE, ACCEPTED, BASELINE, return_manifest
from hornet_pipeline.evidence.run import Accepted, ReturnManifest
from hornet_pipeline.phases import Phase, cell_step


def steps(session: Session) -> Iterator[Step]:
    records, last = session.records, session.cells[-1]

    def inputs() -> dict[str, object]:
        return {
            "the final tree": records.digest(return_manifest(last.id)),
            "the checks": (records.digest(ACCEPTANCE), records.digest(BASELINE), session.plan.files),
        }

    def accept() -> list[str]:
        tree = session.snapshot.at(records.read(return_manifest(last.id), ReturnManifest).tree)
        # The attempt that passed may have ended with the whole suite, on a clean copy of this very tree.
        whole_run = session.checker.tests.whole_runs.get(tree.id)
        is_unchanged = tree == session.snapshot  # as `skip_if_passing` leaves it
        if is_unchanged:
            whole_run = session.checker.tests.baseline.suite
        criteria = replace(session.checker.goal_criteria(), suite=whole_run)
        name = records.next_name(layout.ACCEPT_VERDICTS)
        verdict = session.checker.judge(tree, criteria, name, with_concerns=not is_unchanged)
        if not verdict.passed:
            records.add(records.next_name(layout.REJECTIONS), Rejection(tree.id))
            raise RedoSteps("The change passed once and failed now, so its cell goes on.")
        if is_unchanged:
            records.replace(ACCEPTED, Accepted(tree.id, name, ()))
            return [name]
        mentioned = {concern.path for concern in verdict.concerns}
        refused = [concern for concern in refused_edits(session, tree) if concern.path not in mentioned]
        removed = {concern.path for concern in verdict.concerns if concern.kind == ConcernKind.REMOVED}
        dropped = [concern for concern in dropped_lines(session, tree) if concern.path not in removed]
        opinions = filter(None, (saved_objection(session, tree), saved_doubt(session, tree)))
        partial = partial_fix(session.checker, tree, verdict, name)
        about_the_making = (*partial, *dropped, *refused, *opinions)
        concerns = (*verdict.concerns, *criteria.intent.unaccepted(about_the_making))
        mended = mended_concerns(session.checker, tree, verdict, name)
        records.replace(ACCEPTED, Accepted(tree.id, name, concerns, mended))
        return [name]

    yield Step(Phase.ACCEPT, (cell_step(last.id),), inputs, (ACCEPTED,), accept)
