"""Files from the Hugging Face hub, with progress as events. The hub's errors are translated here."""

import errno
import io
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hornet_pipeline.errors import Paused
from hornet_pipeline.events import Progress, Reporter

_WORTH_A_BAR = 5_000_000
_DISK_ERRORS = (errno.ENOSPC, errno.EACCES, errno.EROFS)


class HubRefusal(Exception):
    """The hub answered, and will not give this model. Trying again would not help."""


@dataclass(frozen=True)
class Repository:
    name: str
    report: Reporter

    def files(self) -> list[str]:
        from huggingface_hub import list_repo_files

        with self._translated():
            return list_repo_files(self.name)

    def get(self, file: str) -> Path:
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        with self._translated():
            if isinstance(cached := try_to_load_from_cache(self.name, file), str):
                return Path(cached)
            bar = _bar(f"Downloading {Path(file).name}", self.report)
            return Path(hf_hub_download(self.name, file, tqdm_class=bar))

    @contextmanager
    def _translated(self) -> Iterator[None]:
        from huggingface_hub.errors import HFValidationError

        logging.getLogger("huggingface_hub").setLevel(logging.CRITICAL)
        try:
            yield
        except HFValidationError:
            raise HubRefusal(f"The model hub allows no such name as {self.name}.") from None
        except Exception as error:  # Its HTTP library, and so the errors' types, vary with its version.
            if isinstance(error, OSError) and error.errno in _DISK_ERRORS:
                raise
            for link in (error, error.__cause__):
                status = getattr(getattr(link, "response", None), "status_code", None)
                if status in (401, 403, 404, 410, 451):
                    raise HubRefusal(f"The model hub refused {self.name} ({status}).") from None
            reason = str(error.__cause__ or error).partition("\n")[0].rstrip(".")
            raise Paused(
                f"{self.name} could not be downloaded: {reason}. "
                "Check the network, or pass --model a GGUF file, or name your server with --base-url."
            ) from None


def _bar(label: str, report: Reporter) -> Any:
    """The hub reports progress only to a tqdm class."""
    from tqdm import tqdm  # type: ignore[import-untyped,unused-ignore]

    class Bar(tqdm):  # type: ignore[misc,type-arg,unused-ignore]
        def __init__(self, **options: Any) -> None:
            options.pop("name", None)  # Older hub versions pass this, and tqdm refuses it.
            super().__init__(**options | {"file": io.StringIO(), "disable": False})

        def display(self, *arguments: Any, **options: Any) -> None:
            if (self.total or 0) >= _WORTH_A_BAR and getattr(self, "shown", None) != self.n:
                self.shown = self.n
                report(Progress(label, int(min(self.n, self.total)), int(self.total)))

        def update_transfer(self, *arguments: Any, **options: Any) -> None:
            """With this method present, the hub opens no second bar for bytes on the wire."""

        set_transfer_postfix_str = update_transfer

    return Bar
