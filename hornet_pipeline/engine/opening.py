"""From a run's checkpoint to a session: a checker, and the model that the settings choose."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from hornet_pipeline.checks.opening import open_checker
from hornet_pipeline.cluster import proxies
from hornet_pipeline.coding.session import Session
from hornet_pipeline.events import Reporter
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.evidence.run import Run
from hornet_pipeline.evidence.snapshots import outside_paths
from hornet_pipeline.manifest.settings import Settings, api_key
from hornet_pipeline.model.connect import open_model
from hornet_pipeline.model.exchange import Model
from hornet_pipeline.sharing import ALONE, Shared


@contextmanager
def open_session(
    root: Root, run: Run, settings: Settings, report: Reporter, shared: Shared = ALONE
) -> Iterator[Session]:
    def model() -> Model:
        url, options = settings.chosen.base_url, settings.model_options
        if shared.seat:
            return proxies.RemoteModel(shared.seat, url, options)
        return open_model(
            url, api_key(), **options, report=report, host=shared.host, cancellation=shared.cancellation
        )

    outside = outside_paths(root, run.checkpoint.goal, settings)
    with (
        open_checker(root, run, settings, report, shared) as checker,
        closing(Session(checker, model, outside, shared)) as session,
    ):
        yield session
