"""A stand-in for Docker's command line. It records each call, and runs the worker program unconfined."""

import json
import os
import sys
from pathlib import Path

IMAGE, IMAGE_ID = "tools:1", "ab" * 32
VARIABLES = {"PATH": "/usr/bin:/bin", "FLAVOUR": "slim"}


class Docker:
    def __init__(self, folder, lent):
        """Every volume shares the folder `lent`."""
        self.folder = folder
        (folder / "volumes").mkdir(parents=True)
        (folder / "lent").symlink_to(lent)
        program = folder / "docker"
        program.write_text(f'#!/bin/sh\nexec "{sys.executable}" -I -S "{__file__}" "{folder}" "$@"\n')
        program.chmod(0o755)
        self.path = f"{folder}{os.pathsep}{os.environ['PATH']}"
        self.set()

    def set(self, **state):
        usual = {"running": True, "id": IMAGE_ID, "system": "linux", "user": "", "python": None}
        usual["asleep"] = False
        (self.folder / "state").write_text(json.dumps(usual | state))

    def calls(self, verb):
        calls = map(json.loads, (self.folder / "calls").read_text().splitlines())
        return [call for call in calls if call[0] == verb]

    @property
    def volumes(self):
        return sorted(path.name for path in (self.folder / "volumes").iterdir())


def _run(folder, state, arguments):
    python = os.path.realpath(sys.executable)
    if arguments[arguments.index("--entrypoint") + 2] not in (IMAGE, state["id"]):
        sys.exit("Error response from daemon: No such image")
    if state["python"] == "none":
        sys.exit('exec: "python3": executable file not found in $PATH')
    if "--volume" not in arguments:
        os.execve(python, [python, *arguments[-3:]], VARIABLES | {"HOSTNAME": "hornet", "http_proxy": ""})
    volume = arguments[arguments.index("--volume") + 1].partition(":")[0]
    program = arguments[-2]
    if state["python"]:
        program = f"import sys; sys.version_info = {tuple(state['python'])}\n{program}"
    os.execve(python, [python, "-I", "-c", program, folder / "volumes" / volume], {})


def _main(folder, arguments):
    with (folder / "calls").open("a") as calls:
        print(json.dumps(arguments), file=calls)
    state = json.loads((folder / "state").read_text())
    if not state["running"]:
        sys.exit("Cannot connect to the Docker daemon. Is the docker daemon running?")
    match arguments:
        case ["image", "inspect", name] if name == IMAGE and not state["asleep"]:
            config = {"Env": list(map("=".join, VARIABLES.items())), "User": state["user"]}
            if not state["system"]:  # an index
                config = None
            print(json.dumps([{"Id": f"sha256:{state['id']}", "Os": state["system"], "Config": config}]))
        case ["run", *_]:
            (folder / "state").write_text(json.dumps(state | {"asleep": False}))
            _run(folder, state, arguments)
        case ["volume", "create", name]:
            if not (folder / "volumes" / name).exists():
                (folder / "volumes" / name).mkdir()
                (folder / "volumes" / name / "lent").symlink_to(folder / "lent")
        case ["volume", "inspect", name] if (folder / "volumes" / name).exists():
            pass
        case ["volume", "rm", name]:
            (folder / "volumes" / name).rename(folder / f"removed-{name}")
        case ["info"] | ["ps", *_] | ["rm", *_]:
            pass
        case _:
            sys.exit(f"Error: no such object: {arguments}")


if __name__ == "__main__":
    _main(Path(sys.argv[1]), sys.argv[2:])
