"""What `new` and `revise` share: from a template and flags to a manifest's text."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hornet_pipeline.api.settings import resolved
from hornet_pipeline.errors import BadInput
from hornet_pipeline.manifest import schema, templates, writer
from hornet_pipeline.manifest.fields import stem_from
from hornet_pipeline.manifest.goal import Goal
from hornet_pipeline.manifest.load import load
from hornet_pipeline.manifest.templating.variables import is_template
from hornet_pipeline.manifest.writer import free_path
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


def judge(folder: Path, stem: str, text: str, root: Path) -> Goal:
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
