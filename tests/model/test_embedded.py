"""The real embedded server, with a small real model where what it says matters."""

import os
import select
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import httpx
import numpy as np
import pytest
from gguf import GGUFWriter, TokenType

from hornet_pipeline.errors import BadInput, Paused
from hornet_pipeline.events import Note, Token
from hornet_pipeline.model.embedded.server import Embedded, ServerHost
from hornet_pipeline.model.exchange import Message, PromptTooLong, Request, ToolCall, system_and_user

pytestmark = pytest.mark.slow

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """A model that loads at once, and says "a" for ever."""
    path = tmp_path_factory.mktemp("model") / "tiny.gguf"
    tokens = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256))]
    with closing(GGUFWriter(path, "llama")) as writer:
        writer.add_context_length(8192)
        writer.add_embedding_length(32)
        writer.add_block_count(1)
        writer.add_feed_forward_length(32)
        writer.add_head_count(1)
        writer.add_layer_norm_rms_eps(1e-5)
        writer.add_tokenizer_model("llama")
        writer.add_token_list(tokens)
        writer.add_token_types([TokenType.UNKNOWN, *[TokenType.CONTROL] * 2, *[TokenType.BYTE] * 256])
        writer.add_chat_template("{% for m in messages %}<|im_start|>{{ m.content }}<|im_end|>{% endfor %}")
        output = np.zeros((len(tokens), 32), np.float32)
        output[tokens.index("<0x61>")] = 1
        writer.add_tensor("token_embd.weight", np.ones_like(output))
        writer.add_tensor("output.weight", output)
        for name in ("output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"):
            writer.add_tensor(f"{name}.weight", np.ones(32, np.float32))
        for name in ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"):
            writer.add_tensor(f"blk.0.{name}.weight", np.zeros((32, 32), np.float32))
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
    return str(path)


def properties(child):
    key = {"Authorization": f"Bearer {child.key}"}
    return httpx.get(f"{child.address}/props", headers=key, trust_env=False).json()


def window_of(child):
    return properties(child)["default_generation_settings"]["n_ctx"]


def test_a_real_request_is_answered(connect):
    chat = connect(None, timeout=0.001, prompt_chars=600, max_tokens=50)
    reply = chat.ask("What is the capital of France?", model=SMALL, temperature=0, max_tokens=12)
    assert "Paris" in reply.text and "".join(chat.told(Token)) == reply.text
    assert 15 < reply.input_tokens < 40 and 0 < reply.output_tokens <= 12
    with pytest.raises(PromptTooLong) as caught:
        chat.ask("1234567890" * 60, model=SMALL)
    assert caught.value.window == 512
    assert httpx.get(f"{chat.model._host._child.address}/props", trust_env=False).status_code == 401


def test_a_real_model_is_probed_once(connect):
    first, later = (connect(None, prompt_chars=3000, max_tokens=50) for _ in range(2))
    profile = first.model.profile(SMALL)
    assert profile.can.continues and profile.can.obeys_grammar and profile.can.gives_alternatives
    assert not profile.can.fills_gaps and round(profile.parameters, -6) == 135_000_000
    assert later.model.profile(SMALL) == profile and later.model._host._child is None


def test_a_conversation_is_read_only_once(connect, tiny):
    chat = connect(None, prompt_chars=6000, max_tokens=50)
    tools = ({"type": "function", "function": {"name": "read", "parameters": {"type": "object"}}},)
    messages = system_and_user("Be brief.", "Read the file. " * 100)
    chat.ask(messages=messages, model=tiny, tools=tools, max_tokens=1)
    messages += (Message("assistant", "", (ToolCall("read", "{", "c1"),)), Message("tool", "No.", (), "c1"))
    reply = chat.ask(messages=messages, model=tiny, tools=tools, max_tokens=1)
    assert 0.8 * reply.input_tokens < reply.cached_tokens < reply.input_tokens
    assert not chat.model.profile(tiny).can.calls_tools, "though its template offers them"


def test_the_window_stops_at_the_trained_one(connect, tiny):
    assert connect(None, prompt_chars=1_000_000).window(tiny) == 8192


def test_a_larger_window_or_another_name_restarts_the_server(connect, tiny, tmp_path):
    chat = connect(None, prompt_chars=600, max_tokens=50)
    host = chat.model._host
    assert (chat.window(tiny), host._child) == (512, None)
    assert "No model server is configured" in chat.told(Note)[0]
    chat.ask(model=tiny, max_tokens=1)
    chat.model.ask_for_window(1024)
    chat.ask(model=tiny, max_tokens=1)
    assert window_of(host._child) == 1024
    first, other = host._child.process, tmp_path / "other.gguf"
    shutil.copy(tiny, other)
    assert chat.ask(model=str(other), max_tokens=1).model == "other"
    assert first.poll() is not None
    last = host._child.process
    chat.close()
    assert last.poll() is not None


def test_a_death_restarts_the_server(connect, tiny):
    chat = connect(None, prompt_chars=600, max_tokens=8000)
    with pytest.raises(Paused, match="ended with exit code"):
        chat.ask(enough=lambda text: chat.model._host._child.process.kill(), model=tiny, max_tokens=8000)
    assert chat.ask(model=tiny, max_tokens=1).output_tokens == 1


def test_goals_share_one_server_which_batches_their_requests(tiny):
    events, both = [], threading.Barrier(2, timeout=120)

    def ask(host):
        def meet(answer):
            if not met:
                met.append(both.wait())
            return False

        met = []
        with closing(Embedded(512, events.append, host)) as model:
            return model.complete(Request(system_and_user("", "Count to 50."), tiny, 8, 0, 0), meet)

    with closing(ServerHost(2)) as host, ThreadPoolExecutor(2) as pool:
        assert all(reply.text for reply in pool.map(ask, [host, host]))
        child = host._child
        assert (properties(child)["total_slots"], window_of(child)) == (2, 512)
    assert sum(isinstance(event, Note) and "Starting" in event.text for event in events) == 1
    assert child.process.poll() is not None


def test_a_file_that_is_no_model_is_named(connect, tiny, tmp_path):
    page, half = tmp_path / "page.gguf", tmp_path / "half.gguf"
    page.write_text("<html>Sign in to download this model</html>")
    half.write_bytes(Path(tiny).read_bytes()[:-10_000])
    with pytest.raises(BadInput, match="not a GGUF model"):
        connect(None).ask(model=str(page))
    with pytest.raises(Paused, match=r"(?s)half\.gguf ended.*corrupted or incomplete"):
        connect(None).ask(model=str(half))


@pytest.mark.skipif(not hasattr(os, "pidfd_open"), reason="watches the server through a Linux pidfd")
def test_the_server_dies_with_a_killed_parent(tiny):
    program = """
import pathlib, sys
from hornet_pipeline.model.embedded.server import ServerProcess
child = ServerProcess(pathlib.Path(sys.argv[1]), 256, lambda event: None)
print(child.process.pid, flush=True)
input()
"""
    command = [sys.executable, "-c", program, tiny]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        server = os.pidfd_open(int(parent.stdout.readline()))
        assert select.select([server], [], [], 0.2)[0] == []
        parent.kill()
    assert select.select([server], [], [], 30)[0] == [server]
    os.close(server)


def test_a_missing_system_library_names_its_package(connect, tiny, tmp_path, monkeypatch):
    (tmp_path / "xllamacpp.py").write_text(
        "raise ImportError('libgomp.so.1: cannot open shared object file')"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(Paused, match="install libgomp1"):
        connect(None).ask(model=tiny)
