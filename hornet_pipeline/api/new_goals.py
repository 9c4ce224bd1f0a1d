"""Goals that Hornet writes the manifest for: from plain words or a template, as a revision, or from failing tests."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from hornet_pipeline.api import building
from hornet_pipeline.api.call import Call
from hornet_pipeline.api.results import Forecast
from hornet_pipeline.api.settings import resolved
from hornet_pipeline.engine import fixing, revisions
from hornet_pipeline.engine.build_request import validate_goal
from hornet_pipeline.errors import BadInput
from hornet_pipeline.events import Note
from hornet_pipeline.evidence.root import only_run
from hornet_pipeline.manifest import schema, templates, writer
from hornet_pipeline.manifest.fields import run_name, stem_from
from hornet_pipeline.manifest.goal import Goal, Values
from hornet_pipeline.manifest.load import display, load, load_chain
from hornet_pipeline.manifest.settings import Choices
from hornet_pipeline.manifest.templating.variables import is_template
from hornet_pipeline.manifest.writer import free_path, save_manifest
from hornet_pipeline.report.result import Result
from hornet_pipeline.source.scope import is_glob


@dataclass(frozen=True)
class Draft:
    template: str
    variables: dict[str, Any]
    name: str | None

    @classmethod
    def of(
        cls,
        template: str,
        goal: str | None,
        files: Sequence[str],
        variables: Mapping[str, str | Sequence[str]],
        name: str | None,
    ) -> "Draft":
        """A list of one counts as its item."""
        name = name and name.removesuffix(".yaml")
        if name is not None and not re.fullmatch(schema.NAME, name):
            raise BadInput(
                f"--name {name} cannot name a run. Use letters, digits and hyphens, with no folder."
            )
        if goal is not None and not goal.strip():
            raise BadInput("--goal is empty. Say what should be true afterwards.")
        values: dict[str, list[str]] = {"goal": [goal] if goal else [], "files": list(files)}
        for key, value in variables.items():
            values.setdefault(key, []).extend([value] if isinstance(value, str) else value)
        given: dict[str, Any] = {}
        for key, items in values.items():
            if len(items) > 1:
                given[key] = items
            elif items:
                given[key] = items[0]
        return cls(template, given, name)

    def written(self, cwd: Path, folder: Path, source: Path, /, **keys: Any) -> tuple[str, str]:
        """The stem and the text of a manifest for this folder. `keys` are what the command settles."""
        template = templates.read_template(self.template, resolved(cwd, self.template))
        own_source = template.data.get("source")
        if isinstance(own_source, str) and not is_template(own_source):
            source = (folder / own_source).resolve()
            keys["source"] = own_source
        given = dict(self.variables)
        if "files" in given:
            given["files"] = [_in_source(cwd, source, file) for file in schema.as_list(given["files"])]
        files = given.get("files", [])
        paths = [file for file in files if not is_glob(file) and not (source / file).is_dir()]
        data = templates.fill(template, given, {"paths": paths})
        keys["retire"] = [*schema.as_list(data.get("retire") or []), *keys.get("retire", ())]
        key_order = dict.fromkeys(("parent", "parent_for", *schema.MANIFEST))
        data = key_order | data | keys
        if self.name:
            data["name"] = None
        stem = self.name or stem_from(str(given.get("goal") or data["goal"]))
        return stem, writer.dump(data)


def load_unsaved(folder: Path, stem: str, text: str, root: Path) -> Goal:
    """A mistake comes with the text that its line number refers to, since that is not saved."""
    try:
        return load(free_path(folder, stem, text, root), root, text)
    except BadInput as error:
        lines = "".join(f"\n{number:4}  {line}" for number, line in enumerate(text.splitlines()[:40], 1))
        raise BadInput(f"{error}\nNothing was saved. The manifest would have been:{lines}") from None


def _in_source(cwd: Path, source: Path, given: str) -> str:
    """A path as the shell completed it; where that lies outside the source, as a manifest would write it."""
    path = Path(os.path.normpath(cwd / given))
    return path.relative_to(source).as_posix() if path.is_relative_to(source) else given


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
    return building.build_one(call, building.request_for(call), partial(building.build_goal, goal=goal))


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
    goal = load_unsaved(folder, stem, text, root.path)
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


def fix(
    call: Call,
    tests: Sequence[str],
    suite: str | None,
    force: Sequence[str],
    jobs: int | None,
    cluster: str | None,
) -> Result:
    drafts = fixing.drafts(building.request_for(call), call.folder, tests, suite)
    folder = fixing.project_folder(call.root.path, call.folder)
    goals = [_saved(call, folder, draft.stem, draft.text) for draft in drafts]
    if not goals:
        return Result.of_batch([])
    manifests = [call.root.locate(goal.manifest) for goal in goals]
    return building.build(call, manifests, force=force, jobs=jobs, cluster=cluster, is_batch=True)


def forecast_fixes(call: Call, tests: Sequence[str], suite: str | None) -> Forecast:
    drafts = fixing.drafts(building.request_for(call), call.folder, tests, suite)
    return Forecast.of_batch([Forecast(status="stale", name=draft.stem, yaml=draft.text) for draft in drafts])
