"""`make release`, and Hornet as its users install it."""

import asyncio
import os
import shutil
import site
import subprocess
import sys
import tarfile
import tempfile
import venv
import zipfile
from pathlib import Path

import httpx
import pytest
from pathspec import GitIgnoreSpec

from hornet_pipeline import __version__
from support.front_ends import connected, python_examples, serving
from support.project import RIGHT, Project

pytestmark = pytest.mark.slow

CHECKOUT = Path(__file__).parents[1]
KEY = "release@example.invalid"
WHEEL, SDIST = f"hornet_pipeline-{__version__}-py3-none-any.whl", f"hornet_pipeline-{__version__}.tar.gz"
STARTER = f"hornet-starter-{__version__}"


def run(*command, check=True, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert not (check and done.returncode), done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def keyring():
    # Not under tmp_path: the agent's socket needs a short name.
    with tempfile.TemporaryDirectory() as home:
        env = os.environ | {"GNUPGHOME": home}
        try:
            run("gpg", "--batch", "--passphrase=", "--quick-generate-key", KEY, "ed25519", "sign", env=env)
            yield env
        finally:
            run("gpgconf", "--homedir", home, "--kill", "all", env=env)


def make_release(clone, env, key=KEY, check=True):
    ready = f"--assume-old={sys.prefix}/.installed-dev"
    return run("make", "release", f"KEY={key}", f"VENV={sys.prefix}", ready, cwd=clone, env=env, check=check)


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """The checkout as it stands, committed."""
    folder = tmp_path_factory.mktemp("release") / "hornet"
    ignored = GitIgnoreSpec.from_lines([*(CHECKOUT / ".gitignore").read_text().split(), ".git", "/shared"])

    def left_out(parent, names):
        return [name for name in names if ignored.match_file(f"{Path(parent, name).relative_to(CHECKOUT)}/")]

    shutil.copytree(CHECKOUT, folder, symlinks=True, ignore=left_out)
    return Project(folder).commit().folder


@pytest.fixture(scope="module")
def dist(clone, keyring):
    stale = ("build/lib/hornet_pipeline/stale.py", "hornet_pipeline/stale.py", "dist/stale.whl")
    Project(clone).write(dict.fromkeys(stale, ""))
    make_release(clone, keyring)
    return clone / "dist"


def test_a_release_verifies_until_a_byte_changes(dist, keyring, tmp_path):
    names = [WHEEL, SDIST, f"{STARTER}.zip", "SHA256SUMS"]
    assert sorted(os.listdir(dist)) == sorted([*names, "SHA256SUMS.asc"])
    copy = shutil.copytree(dist, tmp_path / "download")
    run("gpg", "--output", tmp_path / "key.gpg", "--export", KEY, env=keyring)

    def verifies():
        signature = ("gpgv", "--keyring", tmp_path / "key.gpg", "SHA256SUMS.asc", "SHA256SUMS")
        commands = (signature, ("sha256sum", "--check", "SHA256SUMS"))
        return [run(*command, cwd=copy, env=keyring, check=False).returncode == 0 for command in commands]

    assert verifies() == [True, True]
    for name in names:
        data = (dist / name).read_bytes()
        (copy / name).write_bytes(data[:20] + (b"0" if data[20:21] != b"0" else b"1") + data[21:])
        assert verifies() == [name != "SHA256SUMS", False], name
        (copy / name).write_bytes(data)


def test_the_archives_hold_the_commit_and_nothing_else(dist, clone):
    folders = ("hornet_pipeline", "manifests", "tasks", "templates", "worker")
    tracked = run("git", "ls-files", *folders, cwd=clone).stdout.splitlines()
    with zipfile.ZipFile(dist / WHEEL) as wheel, zipfile.ZipFile(dist / f"{STARTER}.zip") as starter:
        packed = {name for name in wheel.namelist() if ".dist-info/" not in name}
        assert packed == {"hornet_pipeline/" + path.removeprefix("hornet_pipeline/") for path in tracked}
        assert starter.read(f"{STARTER}/{WHEEL}") == (dist / WHEEL).read_bytes()
        for name in ("README.md", "docs/start.md", "calculator/goal.yaml"):
            assert f"{STARTER}/{name}" in starter.namelist()
    with tarfile.open(dist / SDIST) as sdist:
        assert set(tracked) <= {name.partition("/")[2] for name in sdist.getnames()}


def test_a_refused_release_leaves_the_last_one(dist, clone, keyring):
    before = (dist / "SHA256SUMS.asc").read_bytes()
    assert "usage: make release KEY=" in make_release(clone, keyring, "", check=False).stdout
    assert "no secret key nobody" in make_release(clone, keyring, "nobody", check=False).stderr
    (clone / "LICENSE").write_text("edited")
    assert "Commit them first" in make_release(clone, keyring, check=False).stderr
    run("git", "checkout", "LICENSE", cwd=clone)
    assert (dist / "SHA256SUMS.asc").read_bytes() == before


def install(wanted, home, here):
    """Into a new environment at `home`. Gives the package's files."""
    venv.create(home, symlinks=True)
    python, packages = home / "bin/python", next(home.glob("lib/python*/site-packages"))
    # This lends the dependencies. The .pth files among them are not read, so neither is the editable checkout.
    (packages / "lent.pth").write_text("\n".join(site.getsitepackages()))
    assert run(python, "-c", "import hornet_pipeline", check=False, **here).returncode

    offline = ("--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir", "--ignore-installed")
    run(
        python,
        "-m",
        "pip",
        "install",
        "--disable-pip-version-check",
        "--no-compile",
        *offline,
        wanted,
        **here,
    )
    installed = {"lent.pth", "hornet_pipeline", f"hornet_pipeline-{__version__}.dist-info"}
    assert set(os.listdir(packages)) == installed
    files = filter(Path.is_file, (packages / "hornet_pipeline").rglob("*"))
    return {file.relative_to(packages).as_posix(): file.read_bytes() for file in files}


@pytest.fixture
def here(project):
    unset = ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE")
    env = {name: value for name, value in project.env.items() if name not in unset}
    return {"cwd": project.folder, "env": env}


def test_an_install_from_git_has_the_wheels_files(dist, clone, here, tmp_path):
    installed = install(f"git+{clone.as_uri()}", tmp_path / "env", here)
    with zipfile.ZipFile(dist / WHEEL) as wheel:
        assert installed == {name: wheel.read(name) for name in wheel.namelist() if ".dist-info/" not in name}
    assert __version__ in run(tmp_path / "env/bin/hornet", "--version", **here).stdout


def test_an_installed_hornet_completes_the_demo(dist, here, project, server, tmp_path):
    home, env = tmp_path / "env", here["env"]
    install(dist / WHEEL, home, here)
    run(home / "bin/hornet", "init", ".", **here)
    server.say(RIGHT)
    assert "calculator: completed" in run(home / "bin/hornet", "build", "goal.yaml", **here).stdout
    run(home / "bin/hornet", "apply", **here)
    assert "return 2 * n" in project.read("calculator.py")

    run(home / "bin/hornet", "apply", "--undo", **here)
    project.write({"example.py": python_examples()[0]})
    assert run(home / "bin/python", "example.py", **here).stdout == "completed ['calculator.py']\n"
    with serving(project, [home / "bin/hornet"], env) as address:
        assert "calculator" in httpx.get(address, trust_env=False).text
        assert httpx.get(address.replace("/?", "/page.js?"), trust_env=False).status_code == 200

    async def status():
        async with connected(project, [str(home / "bin/hornet")], env) as call:
            return await call("status")

    assert [(each["run"], each["applied"]) for each in asyncio.run(status())["runs"]] == [
        ("calculator", True)
    ]
