"""The ways of working on a cell. To add one, write a `Strategy` in a module here and give it a row."""

# The name for --strategy, and its module and class. Only a build imports them.
STRATEGIES = {
    "auto": "hornet_pipeline.coding.strategies.auto:Auto",
    "direct": "hornet_pipeline.coding.strategies.direct:Direct",
    "search": "hornet_pipeline.coding.strategies.search:Search",
    "agent": "hornet_pipeline.coding.strategies.agent:Agent",
}
