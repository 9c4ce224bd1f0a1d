"""Hornet against a real Ollama that this script starts on a free loopback port. Not part of CI.

python tests/benchmarks/real_ollama.py path/to/ollama path/to/model.gguf [--build] [--think] [--serve]

The model must be SmolLM3, or use the ChatML template, as the starter model and its stand-in do.
"""

import argparse
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import httpx

from hornet_pipeline.events import silent
from hornet_pipeline.model.connect import open_model
from hornet_pipeline.model.embedded.gguf_header import read_header
from hornet_pipeline.model.exchange import Message, PromptTooLong, Request, system_and_user
from hornet_pipeline.model.servers import Kind, discover
from hornet_pipeline.rendering import shipped

NAME = "trial"
CHATML = """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
# Ollama learns from a template that the model takes tools and thinks, and how it marks both.
SMOLLM3 = """{{- $quiet := and .IsThinkSet (not .Think) -}}
<|im_start|>system
## Metadata

Knowledge Cutoff Date: June 2025
Reasoning Mode: {{ if $quiet }}/no_think{{ else }}/think{{ end }}

## Custom Instructions

{{ .System }}

{{ if .Tools }}### Tools

You may call one or more functions to assist with the user query.
You are provided with function signatures within <tools></tools> XML tags:

<tools>
{{ range .Tools }}{{ json . }}
{{ end }}</tools>

For each function call, return a json object with function name and arguments within <tool_call></tool_call> XML tags:
<tool_call>
{"name": <function-name>, "arguments": <args-json-object>}
</tool_call>

{{ end }}<|im_end|>
{{ range .Messages }}
{{- if eq .Role "user" }}<|im_start|>user
{{ .Content }}<|im_end|>
{{ else if eq .Role "tool" }}<|im_start|>user
<tool_response>
{{ .Content }}
</tool_response><|im_end|>
{{ else if eq .Role "assistant" }}<|im_start|>assistant
{{ if or $quiet .Thinking }}<think>
{{ .Thinking }}
</think>
{{ end }}{{ .Content }}
{{- if .ToolCalls }}{{ range .ToolCalls }}<tool_call>
{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}
</tool_call>{{ end }}{{ end }}<|im_end|>
{{ end }}
{{- end }}<|im_start|>assistant
{{ if $quiet }}<think>

</think>
{{ end }}"""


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
        template = SMOLLM3 if "Reasoning Mode:" in read_header(gguf).chat_template else CHATML
        # Ollama's own default penalises repeats, and an edit must repeat the text that it replaces.
        lines = [f"FROM {gguf.resolve()}", f'TEMPLATE """{template}"""', "PARAMETER repeat_penalty 1"]
        (folder / "Modelfile").write_text("\n".join(lines))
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
        system_and_user("Be brief.", "What is the capital of France?"),
        NAME,
        16,
        seed=1,
        temperature=0,
        think=False,
    )
    with closing(
        open_model(server.root, None, timeout=300, prompt_chars=600, max_tokens=16, report=silent)
    ) as model:
        reply = model.complete(request)
        print(reply)
        assert "Paris" in reply.text
        [running] = discover([port])[0].served
        assert running.window == model.window(NAME) == 512, running

        reply = model.complete(replace(request, schema={"type": "object"}))
        print(reply)
        assert reply.text.lstrip().startswith("{")

        # A token for each character: too many for the window, though Hornet's own estimate lets it through.
        long = replace(request, messages=system_and_user("", "1,2;" * 300))
        try:
            reply = model.complete(long)
        except PromptTooLong as error:
            print(f"A prompt too long for the window of {error.window} was caught.")
        else:
            sys.exit(f"A prompt too long for the window was answered: {reply}")


def check_tools(model, name, think):
    """A call, and an answer from its result. It suits any `Model`."""
    parameters = {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}
    function = {"name": "read_file", "description": "Read a file.", "parameters": parameters}
    tools = ({"type": "function", "function": function},)
    messages = system_and_user("Be brief.", "Read code.txt, and tell me the code in it.")
    request = Request(messages, name, 400, seed=1, temperature=0, tools=tools, think=think)
    first = model.complete(request)
    print(first)
    [call] = first.tool_calls
    assert (call.name, bool(first.reasoning)) == ("read_file", think) and "code.txt" in call.arguments
    messages += (
        Message("assistant", first.text, first.tool_calls, reasoning=first.reasoning),
        Message("tool", "The code is 7391.", tool_call_id=call.id),
    )
    second = model.complete(replace(request, messages=messages))
    print(second)
    assert "7391" in second.text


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
    parser.add_argument("--think", action="store_true", help="let the model think before its tool call")
    parser.add_argument("--serve", action="store_true", help="only serve the model, until interrupted")
    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # So that Ollama ends too.
    sys.stdout.reconfigure(line_buffering=True)
    with (
        tempfile.TemporaryDirectory() as folder,
        ollama(arguments.ollama.absolute(), arguments.gguf, Path(folder)) as port,
    ):
        if arguments.serve:
            print(f"--base-url http://127.0.0.1:{port} --model {NAME}")
            with suppress(KeyboardInterrupt):
                threading.Event().wait()
            return 0
        check_client(port)
        sizes = {"timeout": 300, "prompt_chars": 2000, "max_tokens": 400}
        with closing(open_model(f"127.0.0.1:{port}", None, **sizes, report=silent)) as model:
            if model.profile(NAME).can.calls_tools:
                check_tools(model, NAME, arguments.think)
        return build_demo(port, Path(folder)) if arguments.build else 0


if __name__ == "__main__":
    sys.exit(main())
