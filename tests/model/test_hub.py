"""The real hub client against a hub on loopback. It reads its address on import, hence the child process."""

import json
import os
import shutil
import subprocess
import sys
import threading
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from gguf import GGUFReader
from safetensors.numpy import save

from hornet_pipeline.errors import BadInput
from hornet_pipeline.events import silent
from hornet_pipeline.model.embedded.gguf_header import read_header
from hornet_pipeline.model.embedded.hub import STARTER, choose, local_model

PROGRAM = """
import json, sys
from hornet_pipeline.errors import HornetError
from hornet_pipeline.model.embedded.hub import local_model
for line in sys.stdin:
    events = []
    try:
        result = {"path": str(local_model(line.strip() or None, lambda event: events.append(vars(event))))}
    except HornetError as error:
        result = {type(error).__name__: str(error)}
    print(json.dumps(result | {"events": events}), flush=True)
"""


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.hits.append(self.path)
        repository, _, file = self.path[1:].partition("/resolve/main/")
        if self.path.startswith("/api/models/"):
            files = self.server.repositories.get(repository.split("/tree/")[0].removeprefix("api/models/"))
            rows = [{"type": "file", "path": name, "size": 1, "oid": "0"} for name in files or ()]
            body = json.dumps(rows).encode() if files else None
        else:
            body = self.server.repositories.get(repository, {}).get(file)
        self.send_response(200 if body else 403)
        self.send_header("Content-Length", str(len(body or b"")))
        self.send_header("ETag", sha256(body or b"").hexdigest())
        self.send_header("X-Repo-Commit", "a" * 40)
        self.end_headers()
        if body and self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def shared_hub(tmp_path_factory):
    def fetch(name=""):
        print(name, file=child.stdin, flush=True)
        line = child.stdout.readline()
        assert (folder / "errors").read_text() == ""
        return json.loads(line)

    folder = tmp_path_factory.mktemp("hub")
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub, (folder / "errors").open("w") as errors:
        hub.fetch, hub.home = fetch, folder / "home"
        environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")} | {
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
            "HF_HOME": str(hub.home / "hub"),
            "HORNET_CACHE_DIR": str(hub.home / "cache"),
            "no_proxy": "127.0.0.1",
        }
        threading.Thread(target=hub.serve_forever, args=(0.01,)).start()
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": errors}
        with subprocess.Popen([sys.executable, "-c", PROGRAM], env=environment, text=True, **pipes) as child:
            yield hub
        hub.shutdown()


@pytest.fixture
def hub(shared_hub):
    """It is empty, and nothing has been downloaded."""
    shared_hub.repositories, shared_hub.hits = {}, []
    shutil.rmtree(shared_hub.home, ignore_errors=True)
    return shared_hub


def weights(model_type="llama", **settings):
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    tokens = {"vocab_size": 4, "bos_token_id": 0, "eos_token_id": 0, "max_position_embeddings": 77}
    settings |= {"model_type": model_type, "rms_norm_eps": 1e-5}
    tokenizer = {
        "pre_tokenizer": {"type": "ByteLevel"},
        "model": {"type": "BPE", "vocab": {"a": 0, "b": 1, "ab": 2}, "merges": [["a", "b"]]},
        "added_tokens": [],
    }
    return {
        "config.json": json.dumps(sizes | tokens | settings).encode(),
        "tokenizer.json": json.dumps(tokenizer).encode(),
        "tokenizer_config.json": b'{"chat_template": "{{ messages }}"}',
        "model.safetensors": save({"model.embed_tokens.weight": np.ones((4, 32), np.float16)}),
    }


def test_a_model_is_downloaded_once_with_progress(hub):
    repository, file = "maker/coder", "coder.gguf"
    hub.repositories[repository] = {file: b"x" * 6_000_000}
    first = hub.fetch(repository)
    assert Path(first["path"]).stat().st_size == 6_000_000
    assert first["events"][-1] == {"label": f"Downloading {file}", "done": 6_000_000, "total": 6_000_000}
    hub.hits.clear()
    assert (hub.fetch(repository), hub.hits) == ({"path": first["path"], "events": []}, [])


def test_the_starter_is_converted_once(hub):
    hub.repositories[STARTER] = weights()
    first = hub.fetch()
    path = Path(first["path"])
    assert read_header(path).trained_window == 77 and path.is_relative_to(hub.home / "cache")
    written = path.stat().st_mtime_ns
    hub.hits.clear()
    assert hub.fetch()["path"] == first["path"]
    assert (hub.hits, path.stat().st_mtime_ns) == ([], written)


def test_smollm3_is_converted_with_its_tokenizer_and_its_template_file(hub):
    split = (
        r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*"
        r"|\s*[\r\n]+|\s+(?!\S)|\s+"
    )

    def splitting_at(pattern):
        files = weights("smollm3") | {"tokenizer_config.json": b"{}", "chat_template.jinja": b"{{ tools }}"}
        steps = [{"type": "Split", "pattern": {"Regex": pattern}}, {"type": "ByteLevel"}]
        tokenizer = json.loads(files["tokenizer.json"]) | {"pre_tokenizer": {"pretokenizers": steps}}
        return files | {"tokenizer.json": json.dumps(tokenizer).encode()}

    hub.repositories |= {"maker/three": splitting_at(split), "maker/odd": splitting_at(r"\s+")}
    path = Path(hub.fetch("maker/three")["path"])
    assert b"smollm3.context_length" in path.read_bytes() and b"llama-bpe" in path.read_bytes()
    assert read_header(path).chat_template == "{{ tools }}"
    assert "its tokenizer" in hub.fetch("maker/odd")["BadInput"]


def test_granite_is_converted_with_its_four_scales_or_not_at_all(hub):
    scales = {"attention_multiplier": 0.5, "embedding_multiplier": 12, "residual_multiplier": 0.25}
    hub.repositories["maker/whole"] = weights("granite", **scales, logits_scaling=8)
    hub.repositories["maker/partial"] = weights("granite", **scales)
    fields = GGUFReader(hub.fetch("maker/whole")["path"]).fields
    names = ("attention.scale", "embedding_scale", "residual_scale", "logit_scale")
    assert [fields[f"granite.{name}"].contents() for name in names] == [0.5, 12, 0.25, 8]
    assert "logits_scaling" in hub.fetch("maker/partial")["BadInput"]


def test_a_quantisation_is_picked_from_a_repository(hub):
    hub.repositories["maker/coder"] = {"coder-Q4_K_M.gguf": b"four", "coder-Q8_0.gguf": b"eight"}
    assert Path(hub.fetch("maker/coder:q8_0")["path"]).read_bytes() == b"eight"


def test_what_cannot_be_converted_is_refused_before_its_weights_are_fetched(hub):
    hub.repositories["maker/other"] = weights("mamba")
    assert "architecture is mamba" in hub.fetch("maker/other")["BadInput"]
    assert not any("safetensors" in path for path in hub.hits)
    assert [path.suffix for path in (hub.home / "cache/models").iterdir() if path.suffix != ".lock"] == []


def test_a_refusal_names_the_remedy(hub):
    assert "Check the name" in hub.fetch("maker/absent")["BadInput"]
    assert "--base-url" in hub.fetch()["Paused"]


@pytest.mark.parametrize("name", ["llama3:8b", "models/absent.gguf", "../a/b", "", "x" * 5000])
def test_a_name_that_is_neither_file_nor_repository_is_bad_input(name, tmp_path, monkeypatch):
    monkeypatch.setenv("HORNET_CACHE_DIR", str(tmp_path))
    with pytest.raises(BadInput, match="OWNER/REPO"):
        local_model(name, silent)


SHARDS = ["Q8_0/m-Q8_0-00001-of-00002.gguf", "Q8_0/m-Q8_0-00002-of-00002.gguf"]
FILES = ["README.md", "m-BF16.gguf", "m-F16.gguf", "m-Q4_K_M.gguf", "mmproj-F16.gguf", *SHARDS]


@pytest.mark.parametrize(
    ("wanted", "chosen"),
    [("", ["m-Q4_K_M.gguf"]), ("f16", ["m-F16.gguf"]), ("Q8_0", SHARDS), (SHARDS[0], SHARDS)],
)
def test_choosing_among_files(wanted, chosen):
    assert choose("maker/m", FILES, wanted) == chosen


def test_an_absent_quantisation_lists_the_files():
    with pytest.raises(BadInput, match=r"m-F16\.gguf, m-Q4_K_M\.gguf"):
        choose("maker/m", FILES, "Q2_K")
