"""Small goals in one folder, and a model that answers each from a list."""

import re
from collections import Counter

from support.project import edit


class Goals:
    def __init__(self, project):
        self.project = project
        self.replies = {}
        self.asked = Counter()
        project.server.respond = self._reply

    def add(self, name, file, check, *replies, **keys):
        """A reply is code for the file, or the whole reply if it has a block. The last one repeats."""
        goal = keys.pop("goal", f"Change {file} for the task {name}.")
        checks = [{"example": check} if "==" in check else {"file": file, "contains": check}]
        usual = {"source": "..", "files": [file], "suite": "none", "checks": checks}
        usual["cells"] = [{"id": "all", "task": f"Do task <{name}>."}]
        if "needs" in keys:
            keys["needs"] = [f"{need}.yaml" for need in keys["needs"]]
        self.project.manifest(f"goals/{name}.yaml", goal=goal, **usual | keys)
        self.replies[name] = [
            each if "```" in each or "\n" not in each else edit(file, each) for each in replies
        ]
        return self

    def value(self, name, number=1, file=None, **keys):
        """Adds a function of the goal's name. Its check only reads the file."""
        code = f"def {name}():\n    return {number}"
        return self.add(name, file or f"{name}.py", code, code, **keys)

    def build(self, *flags, path="goals"):
        self.asked.clear()
        self.result = self.project.hornet("build", path, *flags)
        return {run["name"]: run for run in self.result.json.get("runs", [self.result.json])}

    def needs(self, *flags):
        """Of a build in which all complete, those that have any."""
        runs = self.build(*flags)
        assert self.result.code == 0, self.result.out + self.result.err
        return {name: run["needs"] for name, run in runs.items() if run["needs"]}

    def stale(self):
        runs = self.project.hornet("build", "goals", "--dry-run").json["runs"]
        return [run["name"] for run in runs if run["steps"]]

    def reject(self, name):
        (self.project.folder / f"goals/{name}.yaml").unlink()
        assert self.project.hornet("clean", "--force", "--yes", name).code == 0

    def _reply(self, body):
        name = re.search(r"Do task <(\w+)>", body["messages"][-1]["content"])[1]
        self.asked[name] += 1
        replies = self.replies[name]
        return replies.pop(0) if replies[1:] else replies[0]
