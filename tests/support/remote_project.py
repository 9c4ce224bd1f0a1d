"""A one-bug project, and the real command line to build it on a named worker."""

import json
import subprocess
import sys
from types import SimpleNamespace

import yaml

FIX = "```python\ndef double(x):\n    return x * 2\n```"


class RemoteProject:
    def __init__(self, folder, **manifest):
        self.folder = folder
        folder.mkdir()
        (folder / "calc.py").write_text("def double(x):\n    return x + 2\n")
        (folder / "test_calc.py").write_text(
            "import calc\n\ndef test_two():\n    assert calc.double(2) == 4\n"
        )
        goal = {"goal": "Fix double.", "files": ["calc.py"], "checks": [{"example": "calc.double(7) == 14"}]}
        (folder / "goal.yaml").write_text(yaml.safe_dump(goal | manifest))

    def hornet(self, *arguments):
        """The keys of its JSON object, and `code`, are attributes."""
        command = [sys.executable, "-m", "hornet_pipeline", "--json", *map(str, arguments)]
        done = subprocess.run(command, cwd=self.folder, stdout=subprocess.PIPE)
        return SimpleNamespace(code=done.returncode, **json.loads(done.stdout))

    def build(self, server, *options):
        return self.hornet("build", "goal.yaml", "--base-url", server.url, "--model", "scripted", *options)

    @property
    def patch(self):
        return (self.folder / ".hornet" / "runs" / "goal" / "changes.patch").read_text()
