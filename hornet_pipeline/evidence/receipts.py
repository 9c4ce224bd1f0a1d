"""A receipt says that a step ended: from these inputs it made these targets."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from hornet_pipeline.evidence import layout
from hornet_pipeline.evidence.records import Records
from hornet_pipeline.hashing import fingerprint

UNFINISHED = "it has not finished yet"


@dataclass(frozen=True)
class Receipt:
    step: str
    inputs: dict[str, str]
    targets: dict[str, str]


def hashed(inputs: Mapping[str, object]) -> dict[str, str]:
    return {name: fingerprint(value) for name, value in inputs.items()}


def why_stale(records: Records, step: str, inputs: dict[str, str]) -> str | None:
    """None when the step is up to date. A target that differs from its receipt is not staleness."""
    receipt = records.find(layout.receipt(step), Receipt)
    if receipt is None:
        return UNFINISHED
    if changed := [name for name in inputs | receipt.inputs if inputs.get(name) != receipt.inputs.get(name)]:
        return f"{' and '.join(changed)} changed"
    records.require(receipt.targets)
    return None


def withdraw(records: Records, step: str) -> None:
    """Done before a step runs again, so that a kill cannot leave new targets under the old receipt."""
    records.supersede(layout.receipt(step))


def issue(records: Records, step: str, inputs: dict[str, str], targets: Iterable[str]) -> None:
    records.add(layout.receipt(step), Receipt(step, inputs, {name: records.digest(name) for name in targets}))
