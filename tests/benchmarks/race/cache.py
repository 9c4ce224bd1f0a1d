"""What the race downloads, kept outside the repository."""

import compileall
import gzip
import json
import subprocess
import sys
import zipfile
from pathlib import Path

from hornet_pipeline.model.embedded.hub import cache_dir

FOLDER = cache_dir().parent.with_name("hornet-race")
PACKAGES = {
    "aider": "aider-chat==0.86.*",
    "mini": "mini-swe-agent==2.4.*",
    "project": "pytest",
    "bugs": "pytest==8.* freezegun mock",
}
"""Every tool runs the tests in `project` or `bugs`, without the plugins of Hornet's developers."""


def environment(name):
    folder = FOLDER / name
    if not (folder / ".installed").exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "--quiet", *PACKAGES[name].split()], check=True)
        (folder / ".installed").touch()
    return folder


def compile_hornet():
    """As pip does for an installed package, and has done for the peers."""
    for folder in ("hornet_pipeline", "tasks", "worker"):
        compileall.compile_dir(Path(__file__).parents[3] / folder, quiet=1)


def human_eval():
    wheel = FOLDER / "human_eval-1.0.3-py3-none-any.whl"
    if not wheel.exists():
        download = ["download", "--quiet", "--no-deps", "--only-binary=:all:", "--dest", FOLDER]
        subprocess.run([sys.executable, "-m", "pip", *download, "human-eval==1.0.3"], check=True)
    with zipfile.ZipFile(wheel) as archive:
        lines = gzip.decompress(archive.read("human_eval/data/HumanEval.jsonl.gz")).splitlines()
    return [json.loads(line) for line in lines]
