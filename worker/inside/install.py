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
from collections.abc import Iterable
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
    if request["syncs"] and IS_VENV:
        install_from_uv_lock(request)
    elif wanted:
        install_from_lists(wanted, request)
    if unused := no_longer_needed(request["removed"], request["listed"]):
        if not IS_VENV:
            sys.exit(f"{', '.join(unused)} cannot be taken out of a Python that is no virtual environment.")
        subprocess.check_call([*installer("uninstall"), *unused])


def install_from_uv_lock(request: "dict[str, Any]") -> None:
    os.environ["UV_PROJECT_ENVIRONMENT"] = sys.prefix
    options = ["--frozen", "--python", sys.executable]
    for sync in request["syncs"]:
        subprocess.check_call(["uv", "sync", *options, "--inexact", "--no-install-workspace", *sync])
    # The user may have extras, groups and members that no such sync covers. Extras that conflict cannot be listed.
    everything = ["--all-packages", "--all-extras", "--all-groups", "--no-emit-workspace", "--no-hashes"]
    export = ["uv", "export", *options, *everything, request["syncs"][0][0]]
    pins = subprocess.run(export, capture_output=True, text=True).stdout.splitlines()
    pins = [line for line in pins if re.match(r"[\w.-]+==", line)]
    present = installed()
    if lines := [line for line in pins if canonical(line.partition("==")[0]) in present]:
        run_installer(["uv", "pip", "install", "--python", sys.executable], lines, pins)


def install_from_lists(wanted: "list[dict[str, Any]]", request: "dict[str, Any]") -> None:
    command = installer("install")
    upgrade = ["--upgrade"]
    if command[0] == "uv":  # its --upgrade would raise all that they depend on too
        upgrade = [f"--upgrade-package={each['name']}" for each in wanted if each["name"]]
        request["wheels"] += os.environ.get("PIP_FIND_LINKS", "").split()
    command += [f"--find-links={folder}" for folder in request["wheels"] if os.path.isdir(folder)]
    options, constraints = request["options"], [each["constraint"] for each in request["kept"]]
    if request["hashed"]:
        run_installer([*command, "--no-deps", "--require-hashes"], [*options, *request["hashed"]], [])
    run_installer([*command, *upgrade], [*options, *(each["line"] for each in wanted)], constraints)
    # An installer looks only at what it is asked for. So this finds a package that the new ones do not suit.
    present = installed()
    lines = [each["line"] for each in (*wanted, *request["kept"]) if each["name"] in present]
    if len(lines) > len(wanted):
        run_installer(command, [*options, *lines], constraints)
    for each in wanted:
        if each["above"] and has(each["name"] + each["above"]):
            sys.exit(f"{each['line']} allows a newer version than is installed, and there is none on disk.")


def run_installer(command: "list[str]", lines: "list[str]", constraints: "list[str]") -> None:
    with tempfile.TemporaryDirectory() as folder:
        for name, content in (("requirements", lines), ("constraints", constraints)):
            with open(f"{folder}/{name}.txt", "w", encoding="utf-8") as file:
                file.write("\n".join(content))
        subprocess.check_call(
            [*command, "-r", f"{folder}/requirements.txt", "-c", f"{folder}/constraints.txt"]
        )


def has(line: str) -> bool:
    sys.path.append(os.environ["HORNET_LENT"])
    try:
        requirement = importlib.import_module("packaging.requirements").Requirement(line)
    finally:
        sys.path.pop()
    package = installed().get(canonical(requirement.name))
    print(f"{requirement.name} is {package.version if package else 'not installed'}.")
    return package is not None and requirement.specifier.contains(package.version, prereleases=True)


def no_longer_needed(removed: "list[str]", listed: "list[str]") -> "list[str]":
    """Those packages and all that came with them, less what the others need."""
    packages = installed()

    def with_needs(names: "Iterable[str]") -> "set[str]":
        found: set[str] = set()
        pending = list(names)
        while pending:
            name = pending.pop()
            if name in packages and name not in found:
                found.add(name)
                # What the project's own record says of its dependencies is out of date.
                is_the_project = "dir_info" in (packages[name].read_text("direct_url.json") or "")
                for line in [] if is_the_project else packages[name].requires or []:
                    if "extra ==" not in line:
                        pending.append(canonical(re.split(r"[^\w.-]", line)[0]))
        return found

    leaving = with_needs(removed)
    staying = with_needs([*listed, "pip", *(packages.keys() - leaving)])
    return sorted(leaving - staying)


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
