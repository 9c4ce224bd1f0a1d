import json
import subprocess
import sys
from pathlib import Path

import pytest

from hornet_pipeline.errors import BadInput
from hornet_pipeline.workers import config, registry

FORMAT_1 = Path(__file__).parent / "fixtures" / "worker-format-1.json"
"""Never edit this file: every later release must open it."""


def changed(**fields):
    return json.dumps(json.loads(FORMAT_1.read_bytes()) | fields).encode()


def register(name):
    registry.make_private(registry.folder(name))
    (registry.folder(name) / registry.CONFIG).write_bytes(changed(name=name))


def test_a_config_of_the_first_format_opens():
    worker = config.load(FORMAT_1)
    assert (worker.address, worker.key) == ("127.0.0.1:2224", FORMAT_1.parent / "client_key")
    assert worker.vm.console_log == FORMAT_1.parent / "hornet-vm-0a1b2c3d" / "console.log"
    site = registry.site(None, FORMAT_1)
    assert (site.name, site.identity) == ("vm", worker.host_key_fingerprint)
    assert (site.local, site.dedicated, site.network) == (False, True, False)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_config_survives_being_saved_by_an_editor(tmp_path, encoding):
    worker = config.load(FORMAT_1)
    (tmp_path / "w.json").write_text(config.encode(worker).decode(), encoding=encoding, newline="\r\n")
    assert config.load(tmp_path / "w.json") == worker


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        (changed(format_version=2, more=1), "newer Hornet"),
        (changed(format_version=None), "format_version"),
        (changed(port="22"), "port: must be of integer"),
        (changed(port=70000), "port: max"),
        (changed(host_key_fingerprint=""), "host_key_fingerprint"),
        (changed(network="no"), "network"),
        (changed(skip_host_key=True), "skip_host_key: unknown"),
        (changed(vm={}), "vm: "),
        (b"", "not JSON"),
        (b"\xff\x00\xfe", "not JSON"),
        (b"[" * 60_000, "not JSON"),
        (b"[]", "not a JSON object"),
        (b" " * 70_000, "over 64 KiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_config_is_refused_with_its_cause(tmp_path, data, complaint):
    (tmp_path / "w.json").write_bytes(data)
    with pytest.raises(BadInput, match=complaint):
        registry.site(None, tmp_path / "w.json")


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(BadInput, match="hornet worker create"):
        registry.site("vm", None)
    register("one")
    register("two")
    assert registry.site("two", None).name == "two"
    for name in ("vm", "../workers/one"):
        with pytest.raises(BadInput, match="Known workers: one, two"):
            registry.site(name, None)


def test_a_name_and_a_file_together_are_refused():
    register("vm")
    with pytest.raises(BadInput, match="not both"):
        registry.site("vm", FORMAT_1)


@pytest.mark.parametrize("name", ["sandbox", "", "..", "a/b", "VM", "-x", "a\n", "x" * 41])
def test_names_that_cannot_be_a_workers(name):
    with pytest.raises(BadInput):
        registry.folder(name)


def test_finding_a_worker_does_not_load_paramiko():
    register("vm")
    code = "import sys, hornet_pipeline.workers.registry as r; "
    code += "r.site('vm', None); print('paramiko' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
