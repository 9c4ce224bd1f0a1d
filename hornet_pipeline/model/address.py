"""A server's address as people type it."""

import ipaddress
import re
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from hornet_pipeline.errors import BadInput

_LOCAL_SUFFIXES = (".localhost", ".local", ".lan", ".internal", ".home.arpa", ".ts.net")
_HOST = re.compile(r"[\w:%-]{1,63}(\.[\w-]{1,63})*\.?")


@dataclass(frozen=True)
class Address:
    shown: str
    """Without the login, so that it can be printed."""
    bases: tuple[str, ...]
    """Where the OpenAI-compatible paths may begin, the likeliest first."""
    local: bool
    """On this machine or its private network, where a proxy would only break or leak the request."""
    login: tuple[str, str] | None = field(default=None, repr=False)

    @classmethod
    def parse(cls, typed: str) -> "Address":
        typed = typed.strip()
        try:
            parts = urlsplit(typed if "://" in typed else f"http://{typed}")
            host = parts.hostname or ""
            valid = parts.scheme in ("http", "https") and parts.port != 0 and _HOST.fullmatch(host)
        except ValueError:
            valid = None
        if not valid or parts.query or not typed.isprintable():
            bare = re.sub(r"[^/]*@|(?<=\?).*", "", typed)
            raise BadInput(
                f"{bare!r} is not a server's address. Write it like --base-url http://localhost:1234/v1"
            )
        path = parts.path.rstrip("/").removesuffix("/chat/completions").removesuffix("/api/chat")
        url = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{path}"
        if path.endswith("/v1"):
            bases: tuple[str, ...] = (url,)
        else:
            bases = (url, f"{url}/v1") if path else (f"{url}/v1", url)
        login = (unquote(parts.username), unquote(parts.password or "")) if parts.username else None
        return cls(url, bases, _is_local(host), login)


def _is_local(host: str) -> bool:
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith(_LOCAL_SUFFIXES)
