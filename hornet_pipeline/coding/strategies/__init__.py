"""The ways of working on a cell. To add one, write a `Strategy` in a module here and give it a row."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hornet_pipeline.coding.strategy import Strategy

# The name for --strategy, and its module and class. Only a build imports them.
STRATEGIES = {
    "direct": "hornet_pipeline.coding.strategies.direct:Direct",
}
DEFAULT_STRATEGY = "direct"


def load_strategy(name: str | None) -> "Strategy":
    module, class_name = STRATEGIES[name or DEFAULT_STRATEGY].split(":")
    strategy: Strategy = getattr(importlib.import_module(module), class_name)()
    return strategy
