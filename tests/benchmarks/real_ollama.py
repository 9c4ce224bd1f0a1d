"""Hornet against a real Ollama that this script starts on a free loopback port. Not part of CI.

python tests/benchmarks/real_ollama.py path/to/ollama path/to/model.gguf [--build]

The model must use the ChatML template, as the starter model and its stand-in do.
"""

import argparse
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import httpx

from hornet_pipeline.events import silent
from hornet_pipeline.model.connect import open_model
from hornet_pipeline.model.exchange import PromptTooLong, Request, system_and_user
from hornet_pipeline.model.servers import Kind, discover
from hornet_pipeline.rendering import shipped

NAME = "trial"
CHATML = """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""


@contextmanager
def ollama(binary, gguf, folder):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    environment = os.environ | {
        "HOME": str(folder),
        "OLLAMA_HOST": f"127.0.0.1:{port}",
        "OLLAMA_NO_CLOUD": "1",
    }
    environment["OLLAMA_MODELS"] = str(folder / "models")
    log = folder / "ollama.log"
    with log.open("wb") as output:
        server = subprocess.Popen([binary, "serve"], env=environment, stdout=output, stderr=output)
    try:
        while not discover([port]):
            if server.poll() is not None:
                sys.exit(log.read_text())
            time.sleep(0.2)
        (folder / "Modelfile").write_text(f'FROM {gguf.resolve()}\nTEMPLATE """{CHATML}"""\n')
        subprocess.run([binary, "create", NAME], env=environment, cwd=folder, check=True, capture_output=True)
        yield port
    finally:
        server.terminate()
        server.wait()


def check_client(port):
    [server] = discover([port])
    assert (server.kind, server.models) == (Kind.OLLAMA, (f"{NAME}:latest",)), server
    print("Ollama", httpx.get(f"{server.root}/api/version", trust_env=False).json()["version"])
    request = Request(
        system_and_user("Be brief.", "What is the capital of France?"), NAME, 16, seed=1, temperature=0
    )
    with closing(
        open_model(server.root, None, timeout=300, prompt_chars=600, max_tokens=16, report=silent)
    ) as model:
        reply = model.complete(request)
        print(reply)
        assert "Paris" in reply.text
        [running] = discover([port])[0].served
        assert running.window == model.window(NAME) == 512, running

        reply = model.complete(replace(request, think=False, schema={"type": "object"}))
        print(reply)
        assert reply.text.lstrip().startswith("{")

        # A token for each digit: too many for the window, though Hornet's own estimate lets it through.
        long = replace(request, user="1234567890" * 70)
        try:
            reply = model.complete(long)
        except PromptTooLong as error:
            print(f"A prompt too long for the window of {error.window} was caught.")
        else:
            sys.exit(f"A prompt too long for the window was answered: {reply}")


def build_demo(port, folder):
    project = shutil.copytree(shipped("manifests") / "calculator", folder / "calculator")
    options = ["--base-url", f"http://127.0.0.1:{port}", "--model", NAME, "--json"]
    command = [sys.executable, "-m", "hornet_pipeline", "build", "goal.yaml", *options]
    return subprocess.run(command, cwd=project).returncode


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("ollama", type=Path, help="the ollama program")
    parser.add_argument("gguf", type=Path, help="the model to serve")
    parser.add_argument(
        "--build", action="store_true", help="also build the calculator demo, and print the result"
    )
    arguments = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    with (
        tempfile.TemporaryDirectory() as folder,
        ollama(arguments.ollama.absolute(), arguments.gguf, Path(folder)) as port,
    ):
        check_client(port)
        return build_demo(port, Path(folder)) if arguments.build else 0


if __name__ == "__main__":
    sys.exit(main())
