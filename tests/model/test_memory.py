"""The embedded server's window and slots, from a model's header alone."""

import threading

import gguf
import pytest

from hornet_pipeline.events import silent
from hornet_pipeline.model.embedded import server
from hornet_pipeline.model.embedded.gguf_header import read_header
from hornet_pipeline.model.embedded.server import Embedded, ServerHost

BYTES_A_TOKEN = 2 * 36 * 4 * (128 + 128)


def model_file(folder, template="{{ messages }}", kv_heads=4):
    path = folder / "model.gguf"
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(65536)
    writer.add_block_count(36)
    writer.add_embedding_length(2048)
    writer.add_head_count(16)
    writer.add_head_count_kv(kv_heads)
    writer.add_chat_template(template)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()
    return path


@pytest.mark.parametrize("kv_heads", [4, [0, 4, 2]])
def test_the_header_gives_a_tokens_cost(tmp_path, kv_heads):
    assert read_header(model_file(tmp_path, kv_heads=kv_heads)).bytes_a_token == BYTES_A_TOKEN


@pytest.mark.parametrize(
    ("fitting", "asked", "window"),
    [
        (10**6, 0, 7680),
        (10**6, 40960, 40960),
        (10**6, 10**6, 65536),
        (20480, 40960, 20480),
        (512, 40960, 7680),
    ],
)
def test_a_window_grows_as_far_as_memory_and_the_model_allow(tmp_path, monkeypatch, fitting, asked, window):
    monkeypatch.setattr(server, "memory_budget", lambda: fitting * BYTES_A_TOKEN)
    model = Embedded(7680, silent)
    model.ask_for_window(asked)
    assert model.window(str(model_file(tmp_path))) == window


def test_large_windows_get_fewer_slots(monkeypatch):
    monkeypatch.setattr(server, "memory_budget", lambda: 100)
    assert [server.slots_that_fit(4, size) for size in (10, 40, 200)] == [4, 2, 1]


def test_small_requests_do_not_keep_a_larger_window_waiting(tmp_path, monkeypatch):
    class Process:
        def __init__(self, path, window, report, slots, samples):
            self.path, self.window, self.samples, self.process = path, window, samples, self
            self.poll = self.close = lambda: None

    def ask(window):
        with host.serving(tmp_path, window, silent) as child:
            served.append(child.window)

    monkeypatch.setattr(server, "ServerProcess", Process)
    host, served = ServerHost(4), []
    large, small = (threading.Thread(target=ask, args=[window]) for window in (2048, 512))
    with host.serving(tmp_path, 512, silent):
        large.start()
        while host._windows[tmp_path] < 2048:
            large.join(0.01)
        small.start()
        small.join(0.1)
    large.join()
    small.join()
    assert served == [2048, 2048]
