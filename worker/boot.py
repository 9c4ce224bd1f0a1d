"""The only part of Hornet that is installed on a worker: `python3 -I boot.py [WORKSPACE]`.

It greets the controller, receives the worker program from it, and runs that. The program is thus
always the controller's own version, so a newer Hornet can use a worker that an older one made.
For the same reason, the greeting and the first line's shape must never change.
"""

import hashlib
import importlib
import json
import os
import shutil
import sys
from pathlib import Path
from types import ModuleType


def install(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        path, data = folder / name, text.encode()
        # Compared every time: in a dedicated guest, the code under test could have edited it.
        if not path.is_file() or path.read_bytes() != data:
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_name(f".{path.name}.{os.getpid()}")
            draft.write_bytes(data)
            draft.chmod(0o755)
            draft.replace(path)


def load(folder: Path) -> ModuleType:
    try:
        return importlib.import_module("hornet_worker.serve")
    except Exception:  # on a full disk Python keeps half a .pyc, and trusts it ever after
        shutil.rmtree(folder / "__pycache__", ignore_errors=True)
        sys.dont_write_bytecode = True
        return importlib.import_module("hornet_worker.serve")


def main() -> None:
    workspace = Path(sys.argv[1]) if len(sys.argv) > 1 else Path.home() / "workspace"
    print(json.dumps({"hornet_worker": 1, "python": list(sys.version_info[:3])}), flush=True)
    line = sys.stdin.buffer.readline()
    if line.endswith(b"\n"):
        folder = workspace / "program" / hashlib.sha256(line).hexdigest()[:16]
        try:
            install(folder / "hornet_worker", json.loads(line)["files"])
        except OSError as error:  # a full disk: the answer to the first request says so
            sys.stdin.buffer.readline()
            print(json.dumps({"error": str(error)}), flush=True)
            return
        sys.path.insert(0, str(folder))
        load(folder / "hornet_worker").main(workspace)


if __name__ == "__main__":
    main()
