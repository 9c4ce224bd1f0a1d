"""The programs that are first on the user's PATH are the ones that run in the sandbox."""

import json
import os
import shutil
import sys
import sysconfig
from pathlib import Path

import pytest

from hornet_pipeline.hashing import fingerprint
from hornet_pipeline.workers import toolchain
from hornet_pipeline.workers.tools import programs, wanted
from support.project import RIGHT, edit
from support.toolchains import (
    doctor,
    first_on_path,
    in_sandbox,
    needs,
    one_cell,
    outside,
    own_home,
    question,
    sandbox,
    script,
)
from support.verdicts import judged

PYTHON = Path(sys.executable).resolve()
PACKAGES = f"lib/python{sysconfig.get_python_version()}/site-packages"
KEY = "-----BEGIN PRIVATE KEY-----\nmadeup"


def python_tool(project, environment, name):
    """As pip installs one: its `#!` line names the environment, which alone has its module."""
    outside(project, f"{PYTHON} -m venv --without-pip {environment}")
    (environment / PACKAGES / "own_module.py").write_text(f"print('{name} runs')\n")
    (environment / "bin" / name).write_text(f"#!{environment}/bin/python\nimport own_module\n")
    (environment / "bin" / name).chmod(0o755)


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


@needs("node")
def test_a_regression_that_only_the_users_node_shows_is_caught(project):
    prefix = own_home(project) / "sdk/node-99"
    script(prefix / "bin/node", f'NEW=$(cat "${{0%/*}}/../lib/new") exec {shutil.which("node")} "$@"')
    project.write({"../home/sdk/node-99/lib/new": "yes"})
    first_on_path(project, prefix / "bin")
    test = "require('node:test')('new', () => require('assert')(process.env.NEW && require('./m').one == 1));"
    project.write({"package.json": '{"scripts": {"test": "node --test"}}', "m.test.js": test})
    project.write({"m.js": "exports.one = 1;\n"})
    one_cell(project, ["m.js"], {"run": "grep two m.js"})
    judged(
        project,
        (edit("m.js", "exports.one = 0;\nexports.two = 2;"), "new"),
        (edit("m.js", "exports.one = 1;\nexports.two = 2;"), "passed"),
    )


def test_a_tool_of_pipx_runs_and_nothing_private_is_seen(project):
    home = own_home(project)
    environment = home / ".local/share/pipx/venvs/judge"
    python_tool(project, environment, "judge")
    link(home / ".local/bin/judge", environment / "bin/judge")
    private = [
        ".netrc",
        ".local/bin/deploy",
        ".local/share/keyrings/a",
        ".local/share/pipx/venvs/judge/pip.conf",
    ]
    for name in private:
        script(home / name, "")
    first_on_path(project, home / ".local/bin")
    assert in_sandbox(project, "judge") == "judge runs\n"
    with sandbox(project, lines=["judge"]) as (commands, snapshot):
        seen = commands.run(snapshot, f"find {home} -type f").output
        assert "Read-only" in commands.run(snapshot, f"touch {environment}/bin/new").output
    assert "own_module.py" in seen and not [name for name in private if name in seen]


def test_a_tool_from_pip_install_user_finds_its_modules(project):
    home = own_home(project)
    project.write({f"../home/.local/{PACKAGES}/own_module.py": "print('found')\n"})
    project.write({"../home/.local/bin/judge": f"#!{PYTHON}\nimport own_module\n"})
    (home / ".local/bin/judge").chmod(0o755)
    first_on_path(project, home / ".local/bin")
    assert in_sandbox(project, "judge") == "found\n"


def test_a_compiled_program_that_shadows_the_systems_runs_though_no_command_names_it(project):
    folder = own_home(project) / "bin"
    folder.mkdir()
    shutil.copy("/bin/echo", folder / "tac")
    first_on_path(project, folder)
    with sandbox(project) as (commands, snapshot):
        assert commands.run(snapshot, "tac mine").output == "mine\n"


def test_a_tool_that_cannot_be_shown_is_named_and_no_other_runs_in_its_place(project):
    shims = own_home(project) / ".unknown/shims"
    script(shims / "tac", "exit 0")
    first_on_path(project, shims)
    with sandbox(project) as (commands, snapshot):
        ran = commands.run(snapshot, "echo a | tac")
    assert ran.exit == 127 and "Put the real program's folder first on PATH" in toolchain.refused_tool(
        ran.output
    )
    assert "tac" in question(project.calculator(suite="tac calculator.py"))
    assert f"Your tac cannot run in the sandbox: {shims}/tac is" in doctor(project, "goal.yaml").err


def test_doctor_says_where_the_projects_tools_are(project):
    folder = own_home(project) / "bin"
    script(folder / "judge", "exit 0")
    first_on_path(project, folder)
    found = doctor(project.calculator(suite="judge"), "goal.yaml").json["checks"]
    assert [each["detail"] for each in found if each["name"] == "tools"] == [f"judge at {folder}/judge"]


@pytest.mark.parametrize("is_tracked", [False, True])
@pytest.mark.parametrize("target", ["../environments/shop", "environment-3"])
def test_the_environment_may_be_a_link(project, is_tracked, target):
    own_home(project)
    python_tool(project, (project.folder / target).resolve(), "judge")
    project.write({".gitignore": "environment-3\n"})
    link(project.folder / ".venv", target)
    if is_tracked:
        project.commit()
    printed = in_sandbox(project, "judge && .venv/bin/judge && python -c 'import own_module'")
    assert printed == "judge runs\n" * 3


def test_a_build_finds_the_tools_of_a_linked_environment(project):
    python_tool(project, own_home(project) / "shop", "judge")
    link(project.folder / ".venv", "../home/shop")
    one_cell(project.calculator(), ["calculator.py"], {"run": "judge && grep -F '2 * n' calculator.py"})
    project.completed(RIGHT)


def test_the_names_come_from_commands_scripts_and_languages(tree_of):
    tree = tree_of(
        {
            "package.json": json.dumps({"scripts": {"lint": "biome check"}}),
            "web/package.json": "[]",
            "Makefile": "test:\n\t./check.sh\n# retired\n",
            "check.sh": "env A=1 shellcheck *.sh | bin/report\n",
            "bin/report": "#!/usr/bin/env deno\nunrelated()\n",
            "deploy.sh": "kubectl apply\n",
            "go.mod": "",
        }
    )
    names = wanted.names_in(["timeout 5 make test"], tree)
    assert names >= {"make", "biome", "shellcheck", "deno", "node", "go"}
    assert not names & {"retired", "unrelated", "kubectl", "cargo"}


@pytest.fixture
def home(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("PYENV_", "RBENV_", "ASDF_", "MISE_", "NVM_", "XDG_", "VIRTUAL_ENV", "CONDA_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    (tmp_path / "source").mkdir()
    return tmp_path / "home"


def found(home, monkeypatch, folder, name="judge", granted=()):
    monkeypatch.setenv("PATH", f"{home / folder}:/usr/bin")
    return next(
        each for each in programs.find([name], home.with_name("source"), granted) if each.name == name
    )


@pytest.mark.parametrize(
    ("root", "versions", "file", "text"),
    [
        (".asdf", "installs/law", "source/.tool-versions", "other 1\nlaw 2.0.1 # ours\n"),
        (".asdf", "installs/law", "home/.tool-versions", "law 2.0.1\n"),
        (".local/share/mise", "installs/law", "source/mise.toml", '[tools]\nlaw = "2"\n'),
        (".rbenv", "versions", "source/.ruby-version", "2.0.1\n"),
        (".pyenv", "versions", "home/.pyenv/version", "2.0.1\n"),
    ],
)
def test_a_shim_leads_to_the_version_in_use(home, monkeypatch, root, versions, file, text):
    script(home / root / "shims/judge", "")
    for version in ("1.0.0", "2.0.1", "3.0.0"):
        script(home / root / versions / version / "bin/judge", "")
    (home.parent / file).write_text(text)
    assert found(home, monkeypatch, f"{root}/shims").file == home / root / versions / "2.0.1/bin/judge"
    (home.parent / file).write_text(text.replace("2", "4"))
    refused = found(home, monkeypatch, f"{root}/shims")
    assert refused.file is None and "Install it" in refused.problem


@pytest.mark.parametrize(("file", "text"), [("sdk/bin/judge", KEY), ("sdk/lib/.env", "")])
def test_a_tool_that_lies_with_a_secret_needs_a_mount(home, monkeypatch, file, text):
    for name in ("sdk/bin/judge", "sdk/lib/a"):
        script(home / name, "")
    script(home / file, text)
    refused = found(home, monkeypatch, "sdk/bin")
    assert not refused.parts and f"{home / file}, which looks like a secret" in refused.problem
    granted = Path(refused.problem.rpartition("--mount ")[2])
    assert found(home, monkeypatch, "sdk/bin", granted=[granted]).file == home / "sdk/bin/judge"


@pytest.mark.parametrize("prefix", [".", ".local", "conda"])
@pytest.mark.parametrize("is_linked", [False, True])
def test_no_settings_are_shown(home, monkeypatch, prefix, is_linked):
    if is_linked:
        home.with_name("disk").mkdir()
        home.symlink_to("disk")
    private = [".condarc", "etc/npmrc", "pkgs/urls.txt", "conf/settings.xml"]
    private = [*(home / prefix / name for name in private), home / ".local/share/keyrings/a"]
    for file in (home / prefix / "bin/judge", home / prefix / "lib/a", *private):
        script(file, "")
    link(home / prefix / "libexec", home)
    program = found(home, monkeypatch, f"{prefix}/bin")
    shown = [part.resolve() for part in program.parts]
    assert any(map(program.file.is_relative_to, shown))
    assert not [file for file in private if any(map(file.resolve().is_relative_to, shown))]


def test_a_link_in_the_project_shows_nothing_outside_it(home, monkeypatch):
    script(home / "bin/deploy", "")
    link(home.with_name("source") / "bin/judge", home / "bin/deploy")
    assert found(home, monkeypatch, "../source/bin").parts == ()


def test_a_new_shell_gives_the_same_toolchain(home, monkeypatch):
    """fnm puts a new link on each shell's PATH."""
    script(home / "node/bin/node", "")
    script(home / "node/lib/a", "")
    source, seen = home.with_name("source"), set()
    for shell in ("1", "2"):
        link(home / "shells" / shell, home / "node")
        monkeypatch.setenv("PATH", f"{home}/shells/{shell}/bin:/usr/bin")
        tools = toolchain.local(source, None, (), (), ())
        tools = toolchain.with_programs(tools, programs.find([], source, []), home / "workspace")
        seen.add(fingerprint(tools))
    assert len(seen) == 1 and str(home / "node/bin") in tools.path


def test_a_program_beside_condas_python_does_not_beat_one_that_is_earlier_on_path(project):
    home = own_home(project)
    (home / "conda/conda-meta").mkdir(parents=True)
    link(home / "conda/bin/python", PYTHON)
    project.env["CONDA_PREFIX"] = str(home / "conda")
    for place in ("conda", "sdk"):
        script(home / place / "bin/judge", f"echo {place}")
        first_on_path(project, home / place / "bin")
    assert in_sandbox(project, "judge") == outside(project, "judge") == "sdk\n"
