"""Jinja, set up once. Users' text enters a template only as a variable."""

import os
from contextlib import suppress
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jinja2 import BytecodeCache, Environment
    from jinja2.bccache import Bucket


def shipped(package: str) -> Path:
    """The folder of `templates`, `worker` or `manifests`, wherever Hornet is installed."""
    return Path(str(files(f"hornet_pipeline.{package}")))


@cache
def environment() -> "Environment":
    from jinja2 import FileSystemLoader, StrictUndefined, select_autoescape
    from jinja2.sandbox import SandboxedEnvironment

    return SandboxedEnvironment(
        loader=FileSystemLoader(shipped("templates")),
        bytecode_cache=_bytecode_cache(),
        undefined=StrictUndefined,
        autoescape=select_autoescape(["html.j2"], default_for_string=False),
        trim_blocks=True,
        lstrip_blocks=True,
    )


def _bytecode_cache() -> "BytecodeCache":
    """Beside the templates, as Python keeps its own. Where that cannot be written, each process compiles them."""
    from jinja2 import FileSystemBytecodeCache

    class OptionalCache(FileSystemBytecodeCache):
        def dump_bytecode(self, bucket: "Bucket") -> None:
            with suppress(OSError):
                os.makedirs(self.directory, exist_ok=True)
                super().dump_bytecode(bucket)

    # Jinja notices a changed template, but not changed options, which are in this file.
    return OptionalCache(str(shipped("templates") / "__pycache__"), f"%s.{os.stat(__file__).st_mtime_ns}.pyc")


def render(template: str, /, **variables: object) -> str:
    return environment().get_template(template).render(variables).strip("\n")
