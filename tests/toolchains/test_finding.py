"""Which installation and which folders are found, from paths alone."""

from pathlib import Path

import pytest

from hornet_pipeline.workers import toolchain
from hornet_pipeline.workers.tools import compilers, programs
from support.toolchains import script


@pytest.fixture
def home(tmp_path, monkeypatch):
    moved = (
        "VIRTUAL_ENV CONDA_PREFIX PYENV_ROOT PYENV_VERSION NVM_DIR CARGO_HOME RUSTUP_HOME GRADLE_USER_HOME"
    )
    for name in (*moved.split(), "JAVA_HOME", "GOPATH", "GOMODCACHE", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    (tmp_path / "source").mkdir()
    return tmp_path / "home"


@pytest.mark.parametrize(
    ("asked", "found"),
    [
        ("3.12", "3.12.10"),
        ("3.12.9\r\n", "3.12.9"),
        ("# Ours.\n3.7\n3.1\n", "3.1.5"),
        ("shop", "shop"),
        ("", "3.12.9"),
    ],
)
def test_pyenv(home, tmp_path, monkeypatch, asked, found):
    for version in ("3.1.5", "3.12.9", "3.12.10", "shop"):
        script(home / f".pyenv/versions/{version}/bin/python3", "")
    script(home / ".pyenv/shims/python3", "")
    (home / ".pyenv/version").write_text("3.12.9\n")
    monkeypatch.setenv("PATH", str(home / ".pyenv/shims"))
    (tmp_path / "source/.python-version").write_text(asked)
    [python] = toolchain.local(tmp_path / "source", None, [], [], []).pythons
    assert Path(python) == home / f".pyenv/versions/{found}/bin/python3"


@pytest.mark.parametrize(
    ("asked", "found"),
    [
        ("v18.9.0", "v18.9.0"),
        ("lts/*", "v18.20.1"),
        ("node", "v20.1.0"),
        ("22", "v18.9.0"),
        ("../..", "v18.9.0"),
    ],
)
def test_nvm(home, tmp_path, monkeypatch, asked, found):
    versions = home / ".nvm/versions/node"
    for version in ("v18.9.0", "v18.20.1", "v20.1.0"):
        script(versions / version / "bin/node", "")
    (home / ".nvm/alias/lts").mkdir(parents=True)
    (home / ".nvm/alias/lts/*").write_text("lts/hydrogen\n")
    (home / ".nvm/alias/lts/hydrogen").write_text("v18.20.1\n")
    monkeypatch.setenv("PATH", str(versions / "v18.9.0/bin"))
    (tmp_path / "source/.nvmrc").write_text(asked)
    [node] = [each for each in programs.find([], tmp_path / "source", []) if each.name == "node"]
    assert node.file == versions / found / "bin/node"


def test_no_offered_folder_holds_a_credential(home, monkeypatch):
    tools = [".cargo/bin/cargo", ".cargo/bin/rustup", ".cargo/bin/just", "sdk/go/bin/go"]
    tools += ["sdk/maven/bin/mvn", "sdk/gradle/bin/gradle"]
    downloads = [".cargo/registry/a", ".rustup/a", "go/pkg/mod/a", ".m2/repository/a", "sdk/maven/lib/a"]
    downloads += [".gradle/caches/modules-2/a", ".gradle/wrapper/dists/a"]
    private = [
        ".cargo/credentials.toml",
        ".cargo/config.toml",
        ".netrc",
        ".config/go/env",
        ".m2/settings.xml",
    ]
    private += ["sdk/maven/conf/settings.xml", ".gradle/gradle.properties", "sdk/gradle/gradle.properties"]
    for name in (*tools, *downloads, *private):
        script(home / name, 'token = "made-up"')
    monkeypatch.setenv("PATH", ":".join(str((home / name).parent) for name in tools))
    offered = [folder for compiler in compilers.COMPILERS for folder in compiler.folders()]
    offered += compilers.needed_by("just")
    seen = []
    for name in (*tools, *downloads, *private):
        if any((home / name).is_relative_to(folder) for folder in offered):
            seen.append(name)
    assert seen == [*tools, *downloads]
