"""What differs on other people's machines, simulated: code pages, locales, file modes and missing wheels."""

import os
import subprocess
import sys
import tomllib
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest
from packaging.requirements import Requirement

from hornet_pipeline import durable
from hornet_pipeline.api import background
from hornet_pipeline.errors import BadInput
from hornet_pipeline.events import silent
from hornet_pipeline.model.embedded import hub
from hornet_pipeline.model.embedded.server import ServerHost, gpu_layers
from hornet_pipeline.source import snapshot
from hornet_pipeline.source.store import EXECUTABLE, FILE, Store
from hornet_pipeline.source.tree import Tree
from support.front_ends import in_this_process
from support.project import RIGHT, Project, edit

PYPROJECT = Path(__file__).parents[2] / "pyproject.toml"
MACOS = "Darwin Kernel Version {}.6.0: Mon Jul 29 21:14:30 PDT 2024; root:xnu-10063.141.2~1/RELEASE_ARM64"


@pytest.fixture
def unforked(project):
    """A process of its own, since Python settles its encodings when it starts."""
    made = Project(project.folder, project.server)
    made.env = project.env
    return made


def test_what_a_code_page_lacks_is_escaped(unforked):
    unforked.env["PYTHONIOENCODING"] = "cp1252"
    shown = unforked.run("new", "--goal", "Print ✖ ë.")
    assert shown.code == 0, shown.err
    assert b"\\u2716 \xeb" in shown.out.encode(errors="surrogateescape")


@pytest.mark.slow
def test_names_beyond_ascii_work_under_an_ascii_locale_and_without_the_engine(unforked, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['xllamacpp'] = None")
    unforked.env["PYTHONPATH"] = str(tmp_path)
    unforked.env |= {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    unforked.write({"zoë.txt": "Zoe\n"})
    check = {"run": "grep Zoë zoë.txt"}
    unforked.manifest("zoë.yaml", goal="Spell Zoë's name.", files=["zoë.txt"], suite="none", checks=[check])
    unforked.completed(edit("zoë.txt", "Zoë"), file="zoë.yaml")
    assert "zoë.txt" in unforked.run("apply").out
    assert unforked.read("zoë.txt") == "Zoë\n"


@pytest.mark.parametrize(("keeps_modes", "mode"), [("false", EXECUTABLE), ("true", FILE)])
def test_the_index_says_what_is_executable_where_files_cannot(project, tmp_path, keeps_modes, mode):
    project.write({"app/bin/run": "true", "app/plain": "", "app/lib/nested/run": "true"})
    nested = Project(project.folder / "app/lib/nested")
    for repository, script in ((nested, "run"), (project, "app/bin/run")):
        repository.commit().git("update-index", "--chmod=+x", script)
        repository.git("config", "core.fileMode", keeps_modes)
    store = Store(tmp_path / "store")
    taken = snapshot.take(store, project.folder / "app", frozenset(), (), frozenset()).tree
    tree = Tree(store, taken, taken)
    modes = {path: tree.entry(path).mode for path in tree.paths}
    assert modes == {"bin/run": mode, "lib/nested/run": mode, "plain": FILE}


@pytest.mark.parametrize(
    ("system", "machine", "version", "has_wheel"),
    [
        ("linux", "x86_64", "#1 SMP", True),
        ("linux", "aarch64", "#1 SMP", True),
        ("linux", "riscv64", "#1 SMP", False),
        ("win32", "AMD64", "10.0.26100", True),
        ("win32", "ARM64", "10.0.26100", False),
        ("darwin", "arm64", MACOS.format(23), True),
        ("darwin", "x86_64", MACOS.format(21), False),
        ("freebsd14", "amd64", "FreeBSD 14.1", False),
    ],
)
def test_the_engine_is_required_only_where_it_has_a_wheel(system, machine, version, has_wheel):
    place = {"sys_platform": system, "platform_machine": machine, "platform_version": version}
    requirements = map(Requirement, tomllib.loads(PYPROJECT.read_text())["project"]["dependencies"])
    engines = [each for each in requirements if each.name == "xllamacpp"]
    assert any(each.marker.evaluate(place) for each in engines) == has_wheel


def test_without_the_engine_nothing_is_downloaded_and_a_server_is_advised(monkeypatch):
    monkeypatch.setitem(sys.modules, "xllamacpp", None)
    monkeypatch.setattr(hub, "local_model", lambda *arguments: pytest.fail("a model was fetched"))
    with pytest.raises(BadInput, match=r"xllamacpp is not installed.*--base-url"):
        ServerHost().model(None, silent)


def test_gpu_layers_are_the_engines_choice_unless_set(monkeypatch):
    monkeypatch.delenv("HORNET_GPU_LAYERS", raising=False)
    assert gpu_layers() is None
    monkeypatch.setenv("HORNET_GPU_LAYERS", "0")
    assert gpu_layers() == 0
    monkeypatch.setenv("HORNET_GPU_LAYERS", "most")
    with pytest.raises(BadInput, match="HORNET_GPU_LAYERS"):
        gpu_layers()


def test_a_file_that_another_process_has_open_is_replaced_or_removed_later(project, server, monkeypatch):
    api, tries = in_this_process(project.calculator(suite="none"), monkeypatch), Counter()

    def refusing_once(real):
        def call(path, *arguments, **options):
            if os.path.isfile(path) and Path(path).suffix in (durable.DRAFT_SUFFIX, ".json"):
                tries[real.__name__, path] += 1
                if tries[real.__name__, path] % 2:
                    raise PermissionError(13, "The file is being used by another process", str(path))
            return real(path, *arguments, **options)

        return call

    monkeypatch.setattr(os, "replace", refusing_once(os.replace))
    monkeypatch.setattr(os, "unlink", refusing_once(os.unlink))
    server.say(RIGHT)
    assert api.build("goal.yaml").status == "completed"
    assert api.apply().written == ["calculator.py"]
    assert {name for name, _ in tries} == {"replace", "unlink"}


def test_a_refusal_that_lasts_is_raised_and_keeps_the_old_file(tmp_path, monkeypatch):
    def refuse(old, new):
        raise PermissionError(13, "Access is denied", str(old))

    (tmp_path / "a").write_text("old")
    monkeypatch.setattr(os, "replace", refuse)
    monkeypatch.setattr(durable, "_PAUSES", (0, 0))
    with pytest.raises(PermissionError):
        durable.write(tmp_path / "a", b"new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_on_windows_a_job_has_a_hidden_console_for_its_children(tmp_path, monkeypatch):
    flags = {"DETACHED_PROCESS": 0x8, "CREATE_NEW_PROCESS_GROUP": 0x200, "CREATE_NO_WINDOW": 0x8000000}
    asked = []

    def start(command, creationflags, **options):
        asked.append(creationflags)
        return subprocess.Popen(["echo"], **options)

    windows = SimpleNamespace(Popen=start, PIPE=subprocess.PIPE, DEVNULL=subprocess.DEVNULL, **flags)
    monkeypatch.setattr(background, "subprocess", windows)
    monkeypatch.setattr(background, "sys", SimpleNamespace(platform="win32", executable="python.exe"))
    background._spawn(background.Job(tmp_path, "job", ()), SimpleNamespace(log=tmp_path / "log"))
    assert asked == [flags["CREATE_NO_WINDOW"] | flags["CREATE_NEW_PROCESS_GROUP"]]
