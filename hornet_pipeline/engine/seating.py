"""Building a goal from a seat on a cluster."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace

from hornet_pipeline.cluster.connection import Cluster
from hornet_pipeline.cluster.seat import Moved, Seat
from hornet_pipeline.engine.building import Built, Order


def seated(cluster: Cluster | None, order: Order, build: Callable[[Order], Built]) -> Built:
    """A lost worker costs what a kill does: the goal goes on from its evidence. Dask limits how often."""
    if cluster is None:
        return build(order)
    with closing(Seat(cluster, order.report)) as seat:
        order = replace(order, shared=replace(order.shared, seat=seat))
        while isinstance((built := build(order)).stop, Moved):
            order = replace(order, force=())
            if not order.choices.over(built.run.checkpoint.choices).setup_network:
                with order.root.hold(built.run):
                    for operation in built.run.operations.unsettled():
                        built.run.operations.settle(operation.id, "lost with its sandbox", again=True)
        return built
