"""What the embedded server needs of this installation, checked before any model is downloaded."""

import importlib.util
import os
import platform

from hornet_pipeline.errors import BadInput


def require_engine() -> None:
    if importlib.util.find_spec("xllamacpp") is None:
        raise BadInput(
            "No model server is configured, and Hornet cannot run a model itself: xllamacpp is not installed. "
            f"It may have no wheel for this platform ({platform.system()} {platform.machine()}). "
            "Start a server such as Ollama or LM Studio and pass --base-url URL, or run: pip install xllamacpp"
        )
    gpu_layers()


def gpu_layers() -> int | None:
    """None leaves it to the engine, which puts as many on a GPU as fit."""
    text = os.environ.get("HORNET_GPU_LAYERS", "").strip()
    if not text:
        return None
    if not text.isdecimal() or len(text) > 6:
        raise BadInput(f"HORNET_GPU_LAYERS is {text!r}. Give a number of layers, or 0 to use only the CPU.")
    return int(text)
