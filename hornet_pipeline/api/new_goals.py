"""Goals that Hornet writes the manifest for: from plain words, as a revision, or from failing tests."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from hornet_pipeline.api import building
from hornet_pipeline.api.call import Call
from hornet_pipeline.api.drafting import Draft, judge
from hornet_pipeline.api.results import Forecast
from hornet_pipeline.engine import fixing, revisions
from hornet_pipeline.engine.build_request import validate_goal
from hornet_pipeline.engine.building import build
from hornet_pipeline.errors import BadInput
from hornet_pipeline.events import Note
from hornet_pipeline.evidence.root import only_run
from hornet_pipeline.manifest import writer
from hornet_pipeline.manifest.fields import run_name, stem_from
from hornet_pipeline.manifest.goal import Goal, Values
from hornet_pipeline.manifest.load import display, load, load_chain
from hornet_pipeline.manifest.settings import Choices
from hornet_pipeline.manifest.writer import free_path, save_manifest
from hornet_pipeline.report.result import Result


def save_goal(
    call: Call,
    text: str,
    files: Sequence[str],
    checks: Sequence[Mapping[str, object]],
    name: str | None,
    one_cell: bool,
) -> Goal:
    text = "\n".join(line.rstrip() for line in text.strip().splitlines())
    if not text:
        raise BadInput("--goal is empty. Say what should be true afterwards.")
    stem = run_name(name) if name else stem_from(text)
    top = call.root.path
    # Limits and model settings stay flags, so that the same goal with more turns is the same run.
    manifest = writer.dump(
        {
            "goal": text,
            "source": ".",
            "files": [os.path.relpath(call.path(file), top).replace(os.sep, "/") for file in files],
            "checks": [dict(check) for check in checks],
            "cells": [{"id": "goal", "task": text}] if one_cell else None,
        }
    )
    validate_goal(building.request_for(call), load(free_path(top, stem, manifest, top), top, manifest))
    return _saved(call, top, stem, manifest)


def _saved(call: Call, folder: Path, stem: str, text: str) -> Goal:
    path = save_manifest(folder, stem, text, call.root.path)
    call.report(Note(f"The manifest is {display(path)}."))
    return load(path, call.root.path)


def build_goal(call: Call, goal: Goal) -> Result:
    return building.build_one(call, building.request_for(call), partial(build, goal=goal))


def save_revision(
    call: Call, given: str | None, draft: Draft, feedback: str | None, retire: Sequence[str]
) -> tuple[Call, Goal]:
    """The call comes back with what was chosen for the parent."""
    draft = _with_feedback(draft, feedback)
    root = call.root
    manifest, values, remembered = _parent(call, given)
    folder, source = manifest.parent, root.locate(load_chain(manifest, root.path, values)[0].source)
    stem, text = draft.written(
        call.folder,
        folder,
        source,
        parent=manifest.name,
        parent_for=dict(values),
        retire=retire,
        feedback=bool(feedback) or None,
    )
    goal = judge(folder, stem, text, root.path)
    call = replace(call, choices=call.choices.over(remembered))
    validate_goal(building.request_for(call), goal)
    revisions.check_retire(root, goal)
    return call, _saved(call, folder, stem, text)


def _with_feedback(draft: Draft, feedback: str | None) -> Draft:
    """The feedback is the revision's goal."""
    has_goal = "goal" in draft.variables
    if feedback is None:
        if not has_goal and draft.template == "revision":
            raise BadInput("Say what to change. Pass --goal TEXT or --feedback TEXT.")
        return draft
    if has_goal:
        raise BadInput("Give --goal or --feedback, not both.")
    if not feedback.strip():
        raise BadInput("--feedback is empty. Say what to change about the result.")
    return replace(draft, variables=draft.variables | {"goal": feedback})


def _parent(call: Call, given: str | None) -> tuple[Path, Values, Choices]:
    """Its manifest, its values there, and what was chosen on its command line."""
    try:
        runs = call.runs(given)
    except BadInput:
        if given and call.path(given).is_file():  # a manifest that is yet to be built
            return call.path(given), (), Choices()
        raise
    run = only_run(runs, given)
    manifest = call.root.locate(run.checkpoint.goal.manifest)
    if not manifest.is_file():
        raise BadInput(
            f"A revision needs its parent's manifest, and {display(manifest)} is gone. Put it back."
        )
    return manifest, run.checkpoint.goal.each, run.checkpoint.choices


def save_fixes(call: Call, tests: Sequence[str], suite: str | None) -> list[Path]:
    drafts = fixing.drafts(building.request_for(call), tests, suite)
    goals = [_saved(call, call.root.path, draft.stem, draft.text) for draft in drafts]
    return [call.root.locate(goal.manifest) for goal in goals]


def forecast_fixes(call: Call, tests: Sequence[str], suite: str | None) -> Forecast:
    drafts = fixing.drafts(building.request_for(call), tests, suite)
    return Forecast.of_batch([Forecast(status="stale", name=draft.stem, yaml=draft.text) for draft in drafts])
