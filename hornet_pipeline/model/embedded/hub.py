"""From a model's name to a GGUF file on this machine. A name that was found once needs no network again."""

import errno
import io
import json
import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from hornet_pipeline import durable
from hornet_pipeline.errors import BadInput, Paused
from hornet_pipeline.events import Progress, Reporter

STARTER = "ibm-granite/granite-3.3-2b-instruct"

_HUB_NAME = re.compile(r"(\w[\w.-]{0,95}/\w[\w.-]{0,95})(?::([\w./+-]{1,120}))?", re.ASCII)
_SHARD = re.compile(r"-\d{5}-of-\d{5}(?=\.gguf$)")
_PREFERRED = ("Q4_K_M", "Q4_0", "Q5_K_M", "Q8_0")
_FORMS = "Pass --model a GGUF file, OWNER/REPO or OWNER/REPO:QUANT, or name your server with --base-url."
_WORTH_A_BAR = 5_000_000
_DISK_ERRORS = (errno.ENOSPC, errno.EACCES, errno.EROFS)


class _HubRefusal(Exception):
    """The hub answered, and will not give this model. Trying again would not help."""


@dataclass(frozen=True)
class Repository:
    """On the Hugging Face hub, whose errors are translated here."""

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
            raise _HubRefusal(f"The model hub allows no such name as {self.name}.") from None
        except Exception as error:  # Its HTTP library, and so the errors' types, vary with its version.
            if isinstance(error, OSError) and error.errno in _DISK_ERRORS:
                raise
            for link in (error, error.__cause__):
                status = getattr(getattr(link, "response", None), "status_code", None)
                if status in (401, 403, 404, 410, 451):
                    raise _HubRefusal(f"The model hub refused {self.name} ({status}).") from None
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


def cache_dir() -> Path:
    from platformdirs import user_cache_path

    chosen = os.environ.get("HORNET_CACHE_DIR")
    return (Path(chosen).absolute() if chosen else user_cache_path("hornet", appauthor=False)) / "models"


def local_model(name: str | None, report: Reporter) -> Path:
    """None means the starter model. Raises BadInput for a wrong name, and Paused for a failed download."""
    try:
        if name is None:
            return _recall(STARTER) or _fetch(STARTER, report)
        return _existing_file(name) or _recall(name) or _fetch(name, report)
    except _HubRefusal as refusal:
        if name is None:
            raise Paused(f"{refusal} {_FORMS}") from None
        raise BadInput(f"{refusal} Check the name; a private or gated model needs HF_TOKEN.") from None
    except OSError as error:
        raise Paused(
            f"The model could not be saved: {error}. Free some space, or set HORNET_CACHE_DIR and HF_HOME."
        ) from None


def _existing_file(name: str) -> Path | None:
    with suppress(OSError, RuntimeError):
        path = Path(name).expanduser()
        if path.is_file():
            return path.resolve()
    if name.lower().endswith(".gguf") and ":" not in name[2:]:
        raise BadInput(f"The model file {name} does not exist. {_FORMS}")
    return None


def _record(name: str) -> Path:
    return cache_dir() / f"{quote(name, safe='')}.json"


def _recall(name: str) -> Path | None:
    with suppress(OSError, ValueError, KeyError, TypeError):
        record = json.loads(_record(name).read_bytes())
        path = cache_dir() / str(record["file"])
        if record["format_version"] == 1 and path.is_file():
            return path
    return None


def _fetch(name: str, report: Reporter) -> Path:
    from filelock import FileLock

    parts = _HUB_NAME.fullmatch(
        name.removeprefix("https://").removeprefix("huggingface.co/").removeprefix("hf.co/")
    )
    if not parts:
        raise BadInput(f"No model server is configured, and {name!r} is no file or hub name. {_FORMS}")
    cache_dir().mkdir(parents=True, exist_ok=True)
    with FileLock(cache_dir() / f"{quote(parts[1], safe='')}.lock"):
        if path := _recall(name):
            return path
        path = _download(Repository(parts[1], report), parts[2] or "")
        where = path.name if path.parent == cache_dir() else str(path)
        durable.write(_record(name), json.dumps({"format_version": 1, "file": where}).encode())
        return path


def _download(repository: Repository, wanted: str) -> Path:
    """The model's file, or its first shard. A repository without GGUF files has its weights converted."""
    is_exact = wanted.endswith(".gguf") and not _SHARD.search(wanted)
    files = [wanted] if is_exact else repository.files()
    if not wanted and not any(file.endswith(".gguf") for file in files):
        return _converted(repository, files)
    shards = [repository.get(file) for file in choose(repository.name, files, wanted)]
    return shards[0]


def choose(repository: str, files: list[str], wanted: str) -> list[str]:
    """The file, or all the shards, of the one model that a file name or quantisation picks."""
    models: dict[str, list[str]] = {}
    for file in sorted(files):
        if file.endswith(".gguf") and "mmproj" not in file.lower():
            models.setdefault(_SHARD.sub("", file), []).append(file)
    if not wanted and len(models) == 1:
        return next(iter(models.values()))
    endings = list(_PREFERRED)
    if wanted:
        endings = [_SHARD.sub("", wanted).removesuffix(".gguf")]
    for ending in endings:
        pattern = re.compile(rf"(^|[-._/]){re.escape(ending)}\.gguf$", re.I)
        found = [model for model in models if pattern.search(model)]
        if found:
            return models[min(found, key=len)]
    if not models:
        raise BadInput(f"{repository} has no GGUF file. To convert its weights, pass --model {repository}")
    raise BadInput(
        f"{repository} has no {wanted or _PREFERRED[0]} file. "
        f"Pass --model {repository}:FILE with one of: {', '.join(models)}"
    )


def _converted(repository: Repository, files: list[str]) -> Path:
    from hornet_pipeline.model.embedded.convert import convert

    target = cache_dir() / f"{repository.name.replace('/', '--')}.gguf"
    if not target.is_file():
        draft = target.with_suffix(".part")
        try:
            convert(repository, files, draft)
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
            durable.move(draft, target)
        finally:
            draft.unlink(missing_ok=True)
    return target
