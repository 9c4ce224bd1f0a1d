"""`install.py install|lookup|download`, with JSON on standard input; or `install.py has RANGE`.

It runs under the project's Python.
"""

import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from importlib import metadata
from typing import Any

IS_VENV = sys.prefix != sys.base_prefix


def installer(verb: str) -> "list[str]":
    if importlib.util.find_spec("pip") is None:
        if shutil.which("uv") and verb != "download":
            return ["uv", "pip", verb, "--python", sys.executable]
        subprocess.check_call([sys.executable, "-I", "-m", "ensurepip"])
    command = [sys.executable, "-m", "pip", "--disable-pip-version-check", verb]
    if verb == "uninstall":
        command.append("--yes")
    # The system's own packages are read-only, and the home folder's come before them.
    return [*command, "--user"] if verb == "install" and not IS_VENV else command


def canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def installed() -> "dict[str, metadata.Distribution]":
    found: dict[str, metadata.Distribution] = {}
    for package in metadata.distributions():
        found.setdefault(canonical(package.metadata["Name"] or ""), package)
    return found


def install(request: "dict[str, Any]") -> None:
    present = installed()
    wanted = [each for each in request["wanted"] if each["name"] in present or not each["if_present"]]
    if "sync" in request and IS_VENV:
        sync = ["uv", "sync", "--frozen", "--inexact", "--no-install-workspace", "--python", sys.executable]
        subprocess.check_call(
            [*sync, *request["sync"]], env=dict(os.environ, UV_PROJECT_ENVIRONMENT=sys.prefix)
        )
    elif wanted:
        install_with_pip(wanted, request)
    if unused := [name for name in request["removed"] if IS_VENV and is_unused(name)]:
        subprocess.check_call([*installer("uninstall"), *unused])


def install_with_pip(wanted: "list[dict[str, Any]]", request: "dict[str, Any]") -> None:
    command = installer("install")
    if command[0] == "uv":  # its --upgrade would raise all that they depend on too
        command += [f"--upgrade-package={each['name']}" for each in wanted]
        request["wheels"] += os.environ.get("PIP_FIND_LINKS", "").split()
    else:
        command.append("--upgrade")
    command += [f"--find-links={folder}" for folder in request["wheels"] if os.path.isdir(folder)]
    with tempfile.TemporaryDirectory() as folder:
        lines = [*request["options"], *(each["line"] for each in wanted)]
        for option, content in (("-r", lines), ("-c", request["constraints"])):
            with open(f"{folder}/{option}", "w", encoding="utf-8") as file:
                file.write("\n".join(content))
            command += [option, file.name]
        subprocess.check_call(command)
    for each in wanted:
        if each["above"] and has(each["name"] + each["above"]):
            sys.exit(f"{each['line']} allows a newer version than is installed, and there is none on disk.")


def has(line: str) -> bool:
    sys.path.append(os.environ["HORNET_LENT"])
    try:
        requirement = importlib.import_module("packaging.requirements").Requirement(line)
    finally:
        sys.path.pop()
    package = installed().get(canonical(requirement.name))
    print(f"{requirement.name} is {package.version if package else 'not installed'}.")
    return package is not None and requirement.specifier.contains(package.version, prereleases=True)


def is_unused(name: str) -> bool:
    """What the project's own record of its dependencies says is out of date."""
    packages = installed()
    for package in packages.values():
        is_the_project = "dir_info" in (package.read_text("direct_url.json") or "") or not package.read_text(
            "WHEEL"
        )
        for line in [] if is_the_project else package.requires or []:
            if canonical(re.split(r"[^\w.-]", line)[0]) == name and "extra ==" not in line:
                return False
    return name in packages and name != "pip"


def lookup(request: "dict[str, Any]") -> None:
    command = installer("install")
    again = "--reinstall" if command[0] == "uv" else "--ignore-installed"
    subprocess.check_call([*command, again, "--dry-run", "--no-deps", "--", request["name"]])


def download(request: "dict[str, Any]") -> None:
    if importlib.util.find_spec("pip"):  # uv keeps what it needs in its cache
        folder = os.path.expanduser(request["to"])
        subprocess.check_call([*installer("download"), "--dest", folder, "--", *request["lines"]])


if __name__ == "__main__":
    if sys.argv[1] == "has":
        sys.exit(not has(sys.argv[2]))
    os.environ["PIP_BREAK_SYSTEM_PACKAGES"] = "1"
    os.environ.pop("PYTHONPATH")  # with the project on it, pip would take its folder for installed packages
    try:
        {"install": install, "lookup": lookup, "download": download}[sys.argv[1]](json.load(sys.stdin))
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)
