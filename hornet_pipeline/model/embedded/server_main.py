"""The embedded server's process: settings in on standard input, its address out on standard output.

It lives until standard input closes, which happens however Hornet ends.
"""

import json
import os
import sys
import threading
from pathlib import Path


def main() -> None:
    settings = json.loads(sys.stdin.readline())
    threading.Thread(target=_end_with_parent, daemon=True).start()
    # Whatever the engine prints belongs in the log.
    to_parent = os.dup(1)
    os.dup2(2, 1)

    # By default the engine's threads spin so long for each other that one busy core stalls them all.
    os.environ.setdefault("GOMP_SPINCOUNT", "2000")
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = settings["path"]
    params.model_alias = {settings["name"]}
    params.hostnames = ["127.0.0.1"]
    params.port = 0
    params.api_keys = [settings["key"]]
    params.n_ctx = settings["window"] * settings["slots"]
    params.chat_template = settings["template"]
    # Each sample takes a slot. They share their prompt, so they can share one window too.
    params.n_parallel = max(settings["slots"], settings["samples"])
    params.kv_unified = settings["samples"] > 1
    params.cache_ram_mib = settings["saved_prompts_mib"]  # The default is 8 GB.
    params.n_ctx_checkpoints = 4
    params.n_threads_http = 1 + settings["clients"]
    if Path(settings["path"]).stat().st_size < 4 * 2**30:
        # Mapped, the file would stay resident beside its repacked copy. A large one may need the paging.
        params.load_mode = xllamacpp.llama_load_mode.LLAMA_LOAD_MODE_NONE
    if settings["gpu_layers"] is not None:
        params.n_gpu_layers = settings["gpu_layers"]
    # Prompt lookup stays off: a drafted token comes without the alternatives that a scan needs.
    params.warmup = False
    params.ui = False
    params.endpoint_slots = False
    server = xllamacpp.Server(params)
    os.write(to_parent, f"{server.listening_address}\n".encode())
    threading.Event().wait()


def _end_with_parent() -> None:
    while os.read(0, 1):
        pass
    os._exit(0)


if __name__ == "__main__":
    main()
