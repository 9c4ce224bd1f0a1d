"""Reading what a build made of each reply, and trying its patch as a user would."""

import json
import shutil
import subprocess

from support.project import Project


def verdicts(project, run="goal"):
    """For each reply: `passed`, the kind of refusal, `duplicate`, or the first failure's detail."""
    found = []
    for path in sorted(project.run_folder(run).glob("cells/*/jobs/*/outcomes/*.json")):
        outcome = json.loads(path.read_bytes())
        if outcome["kind"] == "candidate":
            findings = project.record(outcome["verification"], run)["findings"]
            found.append(next((finding["detail"] for finding in findings if not finding["passed"]), "passed"))
        else:
            found.append(outcome["refusal"]["kind"] if outcome["refusal"] else outcome["kind"])
    return found


def judged(project, *cases, flags=()):
    """Each case is a reply, and words that its verdict must hold. Only `passed` may complete the goal.

    The user denies every protected file.
    """
    turns = ["--max-turns", len(cases), "--cell-turns", len(cases)]
    earlier_requests = len(project.saved_requests())
    project.server.respond = lambda body: cases[len(project.saved_requests()) - earlier_requests][0]
    result = project.build(flags=[*turns, *flags])
    while result.code == 3 and result.json["questions"][-1].get("choices") == ["allow", "deny"]:
        first = next(question for question in result.json["questions"] if question["answer"] is None)
        project.hornet("answer", first["id"], "--text", "deny")
        earlier, result = result, project.hornet("resume")
        result.err = earlier.err + result.err
    project.server.respond = None
    found = verdicts(project)[-len(cases) :]
    assert len(found) == len(cases), result.out + result.err
    for (reply, words), verdict in zip(cases, found, strict=True):
        assert words in verdict and (words == "passed") == (verdict == "passed"), (reply, found)
    assert (result.status == "completed") == (cases[-1][1] == "passed"), result.err
    return result


def patched(project, run="goal"):
    """A fresh copy, after `git apply`."""
    folder = project.folder.with_name("fresh")
    shutil.copytree(project.folder, folder, symlinks=True, ignore=shutil.ignore_patterns(".hornet"))
    patch = project.run_folder(run) / "changes.patch"
    subprocess.run(["git", "apply", patch], cwd=folder, check=True, capture_output=True)
    return Project(folder)


def stored(project, which="snapshot", run="goal"):
    """Paths and bytes of the `snapshot`, or of the verified `tree`."""

    def git(*arguments):
        store = project.folder / ".hornet" / "store"
        return subprocess.run(
            ["git", f"--git-dir={store}", *arguments], capture_output=True, check=True
        ).stdout

    tree = project.record("goal-completion.json", run)[which]
    paths = git("ls-tree", "-r", "-z", "--name-only", tree).decode(errors="surrogateescape").split("\0")[:-1]
    return {path: git("cat-file", "blob", f"{tree}:{path}") for path in paths}


def replace(path, old, new):
    return f"{path}\n```\n<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n```\n"
