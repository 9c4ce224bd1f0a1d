"""Jinja, set up once. Users' text enters a template only as a variable."""

from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jinja2 import Environment


def shipped(package: str) -> Path:
    """The folder of `templates`, `worker` or `manifests`, wherever Hornet is installed."""
    return Path(str(files(f"hornet_pipeline.{package}")))


@cache
def environment() -> "Environment":
    from jinja2 import FileSystemLoader, StrictUndefined, select_autoescape
    from jinja2.sandbox import SandboxedEnvironment

    return SandboxedEnvironment(
        loader=FileSystemLoader(shipped("templates")),
        undefined=StrictUndefined,
        autoescape=select_autoescape(["html.j2"], default_for_string=False),
        trim_blocks=True,
        lstrip_blocks=True,
    )


def render(template: str, /, **variables: object) -> str:
    return environment().get_template(template).render(variables).strip("\n")
