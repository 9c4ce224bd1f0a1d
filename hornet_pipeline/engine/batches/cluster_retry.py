"""Building a goal on a cluster, and going on when its Dask worker is lost."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace

from hornet_pipeline.cluster.connection import Cluster
from hornet_pipeline.cluster.seat import Moved, Seat
from hornet_pipeline.engine.build_request import BuildRequest
from hornet_pipeline.engine.building import Built


def build_on_cluster(
    cluster: Cluster | None, request: BuildRequest, build: Callable[[BuildRequest], Built]
) -> Built:
    """A lost worker costs what a kill does: the goal goes on from its evidence. Dask limits how often."""
    if cluster is None:
        return build(request)
    with closing(Seat(cluster, request.report, request.shared.cancellation)) as seat:
        request = replace(request, shared=replace(request.shared, seat=seat))
        while isinstance((built := build(request)).stop, Moved):
            request = replace(request, force=(), retry=())
            if not request.choices.over(built.run.checkpoint.choices).setup_network:
                with request.root.hold(built.run):
                    for operation in built.run.operations.unsettled():
                        built.run.operations.settle(operation.id, "lost with its sandbox", again=True)
        return built
