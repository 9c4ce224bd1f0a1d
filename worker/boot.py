"""The only part of Hornet that is installed on a worker: `python3 -I boot.py [WORKSPACE]`.

It greets the controller, receives the worker program from it, and runs that. The program is thus
always the controller's own version, so a newer Hornet can use a worker that an older one made.
For the same reason, the greeting and the first line's `files` must never change.
"""

import gc
import hashlib
import importlib
import json
import os
import shutil
import sys
from pathlib import Path
from types import ModuleType


def is_installed(path: str, text: str) -> bool:
    """Compared every time: in a dedicated guest, the code under test could have edited it."""
    if not os.path.isfile(path) or (text.startswith("#!") and not os.access(path, os.X_OK)):
        return False
    with open(path, "rb") as file:
        return file.read() == text.encode()


def install(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        if not is_installed(f"{folder}/{name}", text):
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_name(f".{path.name}.{os.getpid()}")
            draft.write_bytes(text.encode())
            draft.chmod(0o755)
            draft.replace(path)


def program_folder(workspace: Path, line: bytes) -> Path:
    """On the controller's own machine the program lies beside this file, and is compiled already."""
    request = json.loads(line)
    files = request["files"]
    if request.get("local"):
        beside = Path(__file__).parent
        if all(is_installed(f"{beside}/{name}", text) for name, text in files.items()):
            return beside
    folder = workspace / "program" / hashlib.sha256(line).hexdigest()[:16] / "hornet_worker"
    install(folder, files)
    return folder


def load(folder: Path) -> ModuleType:
    package = sys.modules["hornet_worker"] = ModuleType("hornet_worker")
    package.__path__ = [str(folder)]
    try:
        return importlib.import_module("hornet_worker.serve")
    except Exception:  # on a full disk Python keeps half a .pyc, and trusts it ever after
        shutil.rmtree(folder / "__pycache__", ignore_errors=True)
        sys.dont_write_bytecode = True
        return importlib.import_module("hornet_worker.serve")


def main() -> None:
    gc.set_threshold(100_000)  # Imports make many objects and no garbage.
    workspace = Path(sys.argv[1]) if len(sys.argv) > 1 else Path.home() / "workspace"
    print(json.dumps({"hornet_worker": 1, "python": list(sys.version_info[:3])}), flush=True)
    for name in (
        "base64",
        "ctypes",
        "glob",
        "subprocess",
        "typing",
    ):  # for the program, while it is on its way
        importlib.import_module(name)
    line = sys.stdin.buffer.readline()
    if line.endswith(b"\n"):
        try:
            folder = program_folder(workspace, line)
        except OSError as error:  # a full disk: the answer to the first request says so
            sys.stdin.buffer.readline()
            print(json.dumps({"error": str(error)}), flush=True)
            return
        load(folder).main(workspace)


if __name__ == "__main__":
    main()
