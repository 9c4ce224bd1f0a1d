"""A commit is what git would make of the resulting tree, and holds nothing private."""

import pytest

from hornet_pipeline.delivery.commits.patches import PrivateContent
from support.agent import FINISH, FIX, call, shop
from support.repositories import commit, hook, names, repository
from support.revisions import HALF, HALVING, built_calculator, once


def built(project, *commands, **keys):
    shop(project, files=["**"], checks=[{"file": "shop/prices.py", "contains": "// 100"}], **keys)
    return project.completed(*(call("run", command=command) for command in commands), FIX, FINISH)


def committed(project):
    return project.git("diff", "--name-only", "--no-renames", "main", "work").decode().split()


def test_a_file_that_the_change_itself_or_another_goal_ignores_stays_out(project):
    repository(shop(project))
    built(
        project,
        "echo password = hunter2 > local.ini; echo key = 1 > shop/a.cfg; echo a.cfg > shop/.gitignore",
    )
    keys = {
        "goal": "Ignore it.",
        "files": [".gitignore"],
        "checks": [{"file": ".gitignore"}],
        "suite": "none",
    }
    project.manifest("rules.yaml", **keys).completed(".gitignore\n```\n*.ini\n```\n", file="rules.yaml")
    result = commit(project, "--all")
    assert names(result) == ["goal", "rules"]
    assert result.json["commits"][0]["withheld"] == ["local.ini", "shop/a.cfg"]
    assert committed(project) == [".gitignore", "shop/.gitignore", "shop/prices.py"]


def test_attributes_that_the_change_brings_hold_and_filters_stay_the_users(project):
    project.write({"rot.sh": "tr a-z n-za-m\n", ".gitattributes": "* text=auto\n"})
    repository(shop(project), **{"filter.rot.clean": "sh rot.sh", "filter.rot.smudge": "sh rot.sh"})
    rules = "printf '*.key filter=rot\\n*.bat -text\\n' >> .gitattributes"
    built(project, rules, "echo abc > a.key; printf 'a\\r\\n' | tee a.bat > a.txt; echo cat > rot.sh")
    assert commit(project).code == 0
    blobs = [project.git("cat-file", "blob", f"work:a.{ending}") for ending in ("key", "bat", "txt")]
    assert blobs == [b"nop\n", b"a\r\n", b"a\n"]


def test_private_files_stay_private_under_new_names_and_in_revisions(project, server):
    repository(shop(project).write({".gitignore": "/local.ini\n", "app.ini": "size = 1\n"}))
    project.write({"local.ini": "password = hunter2\n", "mine.ini": "token = swordfish\n"})
    built(project, "mkdir conf; mv *.ini conf/", include=["local.ini"])
    server.say(call("run", command="cat conf/mine.ini >> README.md; cp conf/app.ini copy.ini"), FINISH)
    keys = {"goal": "Copy.", "files": ["**"], "checks": [{"file": "copy.ini"}], "strategy": "agent"}
    project.manifest("copy.yaml", parent="goal.yaml", **keys).completed(file="copy.yaml")
    withheld = [each["withheld"] for each in commit(project, "copy").json["commits"]]
    assert withheld == [["conf/local.ini", "conf/mine.ini", "local.ini"], ["README.md"]]
    assert committed(project) == ["app.ini", "conf/app.ini", "copy.ini", "shop/prices.py"]


def test_what_an_applied_goal_made_is_not_private(project, server):
    repository(shop(project))
    built(project, "echo 'The rate is in per cent.' > notes.txt")
    project.hornet("apply")
    server.say(call("run", command="mv notes.txt rate.txt"), FINISH)
    keys = {"goal": "Move.", "files": ["**"], "checks": [{"file": "rate.txt"}], "strategy": "agent"}
    project.manifest("move.yaml", parent="goal.yaml", **keys).completed(file="move.yaml")
    assert names(commit(project, "--all")) == ["goal", "move"]
    assert committed(project) == ["rate.txt", "shop/prices.py"]


SAMPLE = "[server]\nhost = example.invalid\nport = 8080\npin = \n"
DRAFT = "import os\n\n\ndef draft(path):\n    if not path:\n        return None\n    return os.stat(path).st_size\n"


@pytest.mark.parametrize(
    ("mine", "made", "is_private"),
    [
        ({"local.ini": SAMPLE.replace("= \n", "= 7\n")}, SAMPLE.replace("= \n", "= 7\n"), True),
        ({"sample.ini": SAMPLE + "key = 1\n"}, SAMPLE + "key = 1\n", True),
        ({"local.ini": SAMPLE + "password = hunter2\n"}, DRAFT + "password = hunter2\n", True),
        ({"local.ini": SAMPLE + "password = correct-horse\n"}, "correct-horse\n", True),
        ({"mine.png": b"\0\x89PNG\1"}, b"\0\x89PNG\1", True),
        ({"draft.py": DRAFT}, DRAFT, True),
        ({"draft.py": DRAFT}, "import os\n\n\ndef find(name):\n    return os.environ.get(name)\n", False),
        ({"local.ini": SAMPLE + "password = hunter2\n"}, SAMPLE, False),
        ({"__init__.py": ""}, "", False),
    ],
)
def test_what_counts_as_private_content(tree_of, mine, made, is_private):
    public = {"sample.ini": SAMPLE}
    private = PrivateContent(tree_of(public), lambda path, tree: False)
    found = private.carriers(tree_of(public | mine), tree_of(public | mine | {"made": made}))
    assert found == ["made"] * is_private


def test_hooks_need_a_choice(project, tmp_path):
    repository(once(project, built_calculator), **{"core.hooksPath": "hooks"})
    hook(project, "pre-commit", "echo Found a secret. >&2; exit 1", folder="hooks")
    before = project.files()
    for arguments in ((), ("--all",)):
        result = commit(project, *arguments)
        assert (result.code, "--run-hooks" in result.reason, project.files()) == (2, True, before)
    refused = commit(project, "--run-hooks")
    assert (refused.code, "Found a secret." in refused.reason) == (1, True)
    assert not project.git("branch", "--list", "work")
    (tmp_path / "config").mkdir()
    (tmp_path / "config" / "config.yaml").write_text("hooks: run\n")
    assert (commit(project).code, commit(project, "--no-verify").code) == (1, 0)


def test_hooks_see_each_commit_and_one_that_they_refuse_is_left_out(project, tmp_path):
    repository(once(project, built_calculator).write({".gitignore": "node_modules/\n"}))
    project.manifest("half.yaml", suite="none", **HALVING).completed(HALF, file="half.yaml")
    hook(project, "scan", "! grep '//' $(git diff --cached --name-only)", folder="node_modules/.bin")
    hook(project, "pre-commit", "git add -A; node_modules/.bin/scan")
    hook(project, "commit-msg", "printf '\\nChange-Id: 1\\n' >> \"$1\"")
    hook(project, "post-commit", f"git rev-parse HEAD >> {tmp_path}/seen")
    before = project.files()
    result = commit(project, "--all", "--run-hooks")
    assert (result.code, names(result), "n // 2" in result.json["left_out"][0]["reason"]) == (
        1,
        ["goal"],
        True,
    )
    assert (tmp_path / "seen").read_bytes() == project.git("rev-parse", "work")
    assert b"Change-Id: 1" in project.git("log", "-1", "work") and committed(project) == ["calculator.py"]
    assert project.files().items() >= before.items()

    hook(project, "pre-commit", "echo '# Unchecked.' >> half.py; git add half.py")
    assert "have not been checked" in commit(project, "half", "--run-hooks").reason


def test_a_message_quotes_nothing_of_a_private_file(project):
    repository(shop(project)).write({"mine.txt": "one\ntwo\nthe code is hunter2\n"})
    result = built(project, "sed -i 3d mine.txt; mv mine.txt ours.txt")
    assert commit(project).code == 0 and result.json["concerns"]
    assert b"- removed: see hornet status" in project.git("log", "-1", "work")
