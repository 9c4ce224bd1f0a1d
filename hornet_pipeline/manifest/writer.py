"""Manifest YAML from data. The dumper quotes, so any text comes back unchanged."""

from dataclasses import asdict
from typing import Any

import yaml

from hornet_pipeline.manifest.goal import Cell, Check
from hornet_pipeline.manifest.intent import Intent


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def ignore_aliases(self, data: Any) -> bool:
        return True


def _text(dumper: yaml.SafeDumper, text: str) -> yaml.Node:
    awkward = any(character in text for character in "\t\x85\u2028\u2029")
    return dumper.represent_scalar(
        "tag:yaml.org,2002:str", text, '"' if awkward else "|" if "\n" in text else None
    )


_Dumper.add_representer(str, _text)
_Dumper.add_multi_representer(dict, _Dumper.represent_dict)
_Dumper.add_multi_representer(list, _Dumper.represent_list)


def dump(data: dict[str, Any]) -> str:
    """Keys without a value are left out."""
    return yaml.dump(_filled(data), Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=10**6)


def dump_intent(intent: Intent) -> str:
    """Empty keys too, as only a key that is stated is safe from the goal's words."""
    return yaml.dump(asdict(intent), Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=10**6)


def _filled(data: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in data.items() if value not in (None, (), [], {})}


def check_data(check: Check) -> dict[str, Any]:
    terms = {"contains": check.contains, "lacks": check.lacks, "min_bytes": check.min_bytes or None}
    return _filled({check.kind: check.target, "id": check.id} | terms)


def cell_data(cell: Cell) -> dict[str, Any]:
    return _filled(
        {
            "id": cell.id,
            "task": cell.task,
            "files": cell.files,
            "reads": cell.reads,
            "result": _filled({"of": cell.result.of, "type": cell.result.type}),
            "checks": [check_data(check) for check in cell.checks],
            "limits": _filled({"turns": cell.turns, "tools": cell.tools}),
        }
    )
