"""The page's socket and its token. Both last between starts, so that a page which is open survives one."""

import logging
import os
import secrets
import socket
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec
from waitress.server import create_server

from hornet_pipeline import Project, durable
from hornet_pipeline.errors import BadInput
from hornet_pipeline.hashing import fingerprint
from hornet_pipeline.web.app import create_app
from hornet_pipeline.workers.registry import data_folder

LOOPBACK = "127.0.0.1"


@dataclass(frozen=True)
class _Saved:
    token: str
    port: int
    format_version: int = 1


def listen(project: Project, port: int | None, new_token: bool) -> tuple[str, Callable[[], None]]:
    """The address, and what serves it until Ctrl-C."""
    file = _file_for(project.root)
    saved = _Saved(secrets.token_urlsafe(24), 0)
    with suppress(FileNotFoundError, msgspec.DecodeError):
        saved = msgspec.json.decode(file.read_bytes(), type=_Saved)
    token = secrets.token_urlsafe(24) if new_token else saved.token
    listener = _bound(port, saved.port)
    port = listener.getsockname()[1]
    durable.write(file, msgspec.json.encode(_Saved(token, port)), mode=0o600)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    server = create_server(
        create_app(project, token, port), sockets=[listener], threads=8, max_request_body_size=2**20
    )
    return f"http://{LOOPBACK}:{port}/?token={token}", server.run


def _file_for(root: Path) -> Path:
    """Not under `.hornet/`, which people hand on as evidence."""
    return data_folder() / "pages" / f"{fingerprint(str(root))[:16]}.json"


def _bound(wanted: int | None, last: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, last if wanted is None else wanted))
    except OSError as error:
        if wanted is None:
            return socket.create_server((LOOPBACK, 0))
        cause = os.strerror(error.errno or 0)
        raise BadInput(f"Cannot listen on port {wanted}: {cause}. Pass another --port, or none.") from None
