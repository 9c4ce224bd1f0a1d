"""The way in: a `Model` for the user's server, or for the embedded one."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from hornet_pipeline.cancellation import Cancellation
from hornet_pipeline.events import Reporter
from hornet_pipeline.model.exchange import Model
from hornet_pipeline.model.tokens import window_for

if TYPE_CHECKING:
    from hornet_pipeline.model.embedded.server import ServerHost


def open_model(
    base_url: str | None,
    api_key: str | None,
    *,
    timeout: float,
    prompt_chars: int,
    max_tokens: int,
    report: Reporter,
    host: "ServerHost | None" = None,
    cancellation: Cancellation | None = None,
    from_manifest: Collection[str] = (),
) -> Model:
    """Contacts and starts nothing until the model is first used. A malformed address is BadInput.

    `prompt_chars` and `max_tokens` size the window of the servers that let Hornet choose one.
    """
    wanted = window_for(prompt_chars, max_tokens)
    if base_url is None:
        from hornet_pipeline.model.embedded.server import Embedded

        return Embedded(wanted, report, host, cancellation)

    from hornet_pipeline.model.client import Client
    from hornet_pipeline.model.connection import HttpConnection

    return Client(HttpConnection(base_url, api_key, timeout, cancellation), wanted, report, from_manifest)
