"""The ways of working on a cell. To add one, write a `Strategy` in a module here and give it a row."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hornet_pipeline.coding.strategy import Strategy

# The name for --strategy, and its module and class. Only a build imports them.
STRATEGIES = {
    "auto": "hornet_pipeline.coding.strategies.auto:Auto",
    "direct": "hornet_pipeline.coding.strategies.direct:Direct",
    "search": "hornet_pipeline.coding.strategies.search:Search",
    "agent": "hornet_pipeline.coding.strategies.agent:Agent",
}


def strategy_class(name: str) -> "type[Strategy]":
    module, class_name = STRATEGIES[name].split(":")
    found: type[Strategy] = getattr(importlib.import_module(module), class_name)
    return found
