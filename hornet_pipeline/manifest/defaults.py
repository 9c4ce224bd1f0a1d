"""`.hornet.yaml`: what every goal of a project gets without saying so."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from hornet_pipeline.manifest import reader, schema
from hornet_pipeline.manifest.fields import Fields, slashed
from hornet_pipeline.manifest.goal import Check, Goal
from hornet_pipeline.manifest.reader import Document
from hornet_pipeline.manifest.schema import validate

FILE = ".hornet.yaml"
MISSPELT = ".hornet.yml"


@dataclass(frozen=True)
class Defaults:
    document: Document
    goal: Goal
    """The file read as a manifest, so that it can say nothing that a manifest cannot."""

    def under(self, goal: Goal, keys: Collection[str]) -> Goal:
        """The goal with these defaults. `keys` are those that it sets itself."""
        usual = self.goal
        limits = {}
        for name in usual.written_limits:
            if name not in goal.written_limits:
                limits[name] = getattr(usual.limits, name)
        return replace(
            goal,
            checks=(*goal.checks, *self._checks_for(goal)),
            reads=tuple(dict.fromkeys((*goal.reads, *usual.reads))),
            include=tuple(dict.fromkeys((*goal.include, *usual.include))),
            env=tuple(sorted((dict(usual.env) | dict(goal.env)).items())),
            limits=replace(goal.limits, **limits),
            written_limits=(*goal.written_limits, *limits),
            model=goal.model.over(usual.model),
            suite=goal.suite or usual.suite,
            python=goal.python or usual.python,
            strategy=goal.strategy or usual.strategy,
            setup=goal.setup if "setup" in keys else usual.setup,
            services=goal.services if "services" in keys else usual.services,
            format=goal.format if "format" in keys else usual.format,
        )

    def _checks_for(self, goal: Goal) -> list[Check]:
        """One that the goal states too is the goal's own."""
        labels = {check.label for check in goal.all_checks}
        ids = {check.id for check in goal.all_checks}
        checks = []
        for check in self.goal.checks:
            name = check.id
            while name in ids:
                name = f"project.{name}"
            if check.label not in labels and name not in goal.retire:
                ids.add(name)
                checks.append(replace(check, id=name, of_project=True))
        return checks

    def place_of(self, key: str, path: str) -> str | None:
        """The file and line that give this path, if it is one of the defaults."""
        for index, written in enumerate(schema.as_list(self.document.data.get(key) or [])):
            if slashed(written) == slashed(path):
                return f"{self.document.name}:{self.document.line((key, index))}"
        return None


@lru_cache(maxsize=8)
def parse(text: str, name: str, path: Path) -> Defaults | None:
    """None for a file that says nothing."""
    document = reader.read(text, name)
    if document.data is None:
        return None
    data = validate(document, schema.DEFAULTS, "format: ruff format .")
    known = {key: value for key, value in data.items() if key in schema.DEFAULTS}
    return Defaults(document, Fields(document, known).goal(path, path.parent, ()))
