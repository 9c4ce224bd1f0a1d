import os
import shutil
import subprocess
import sysconfig

import pytest

from support.revisions import built_calculator, once

BASH = """
eval "$(_HORNET_COMPLETE=bash_source hornet)"
for line; do
    read -ra COMP_WORDS <<<"$line"
    COMP_CWORD=$((${#COMP_WORDS[@]} - 1)) COMPREPLY=()
    $(complete -p hornet | sed 's/.*-F //; s/ .*//') hornet
    echo "${COMPREPLY[*]}"
done
"""
# zsh completes only in its line editor, so the keys are typed into a terminal.
ZSH = r"""
zmodload zsh/zpty
zpty z zsh -f -i
zpty -w z 'autoload compinit; compinit -u -D; eval "$(_HORNET_COMPLETE=zsh_source hornet)"'
zpty -w z $'hornet new --template ref\t\C-aecho $((6*7)) \C-e; exit'
zpty -r z
"""
FISH = "_HORNET_COMPLETE=fish_source hornet | source; complete -C 'hornet new --template f'"


def shell(project, *command):
    path = sysconfig.get_path("scripts") + os.pathsep + project.env["PATH"]
    env = project.env | {"PATH": path, "TERM": "xterm", "HOME": str(project.folder.parent)}
    done = subprocess.run(
        command, cwd=project.folder, env=env, capture_output=True, text=True, check=True, timeout=120
    )
    return done.stdout.splitlines()


def test_bash_completes_commands_runs_and_templates(project):
    once(project, built_calculator)
    lines = ("hornet re", "hornet revise g", "hornet --root .. apply g", "hornet new --template f")
    commands, *others = shell(project, "bash", "-c", BASH, "bash", *lines)
    assert sorted(commands.split()) == ["report", "resume", "revise"]
    assert others == ["goal", "", "feature fix"]


@pytest.mark.skipif(not shutil.which("fish"), reason="fish is not installed")
def test_fish_completes_templates(project):
    assert shell(project, "fish", "--no-config", "-c", FISH) == ["feature", "fix"]


@pytest.mark.skipif(not shutil.which("zsh"), reason="zsh is not installed")
def test_zsh_completes_templates(project):
    assert "42 hornet new --template refactor" in shell(project, "zsh", "-f", "-c", ZSH)
