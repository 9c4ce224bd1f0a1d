"""`commit`, on real repositories."""

import pytest

from hornet_pipeline.delivery.commits.repository import Branch, Repository
from hornet_pipeline.errors import BadInput, Failed
from support.project import EXAMPLES, RIGHT, Project, edit
from support.repositories import commit, names, repository
from support.revisions import HALF, SAYS_TWICE, built_calculator, once

slow = pytest.mark.slow
CODE = "LIMIT = 1\n\n\ndef double(n):\n    return n\n"
FIXED = CODE.replace("return n", "return 2 * n")


def calculator(project, code=CODE, **keys):
    usual = {"suite": "none", "checks": SAYS_TWICE}
    return project.write({"calculator.py": code}).calculator(**usual | keys)


def subjects(project):
    return project.git("log", "--format=%s", "--reverse", "main..work").decode().splitlines()


@pytest.mark.main_path
def test_only_the_patch_is_committed_and_only_the_branch_changes(project):
    repository(calculator(project))
    project.write({"calculator.py": CODE.replace("= 1", "= 2"), "staged.txt": "x", "untracked.txt": "y"})
    project.git("add", "staged.txt")
    project.completed(RIGHT)
    before = project.files()
    result = commit(project)
    after = project.files()
    assert {path: after[path] for path in before} == before
    added = {path for path in after.keys() - before.keys() if not path.startswith(".git/objects/")}
    assert added == {".git/refs/heads/work", ".git/logs/refs/heads/work"}
    tip = project.git("rev-parse", "work").decode().strip()
    made = [{"name": "goal", "commit": tip, "files": ["calculator.py"], "withheld": []}]
    assert (result.code, result.json["commits"]) == (0, made)
    assert project.git("show", "work:calculator.py").decode() == FIXED
    assert project.git("diff", "--name-only", "main", "work") == b"calculator.py\n"
    log = project.git("log", "--format=%an <%ce> %s", "main..work").decode()
    assert log == "Ada <ada@example.invalid> Make double(n) return twice n\n"
    again = commit(project)
    assert (again.code, names(again), again.json["already_committed"]) == (0, [], ["goal"])


@slow
def test_a_patch_that_needs_uncommitted_edits_writes_nothing(project):
    repository(calculator(project, checks=EXAMPLES)).write({"factor.py": "TWO = 2\n"})
    project.completed(edit("calculator.py", "def double(n):\n    from factor import TWO\n    return TWO * n"))
    before = project.files()
    result = commit(project)
    assert (result.code, "without your uncommitted edits, it fails" in result.reason) == (1, True)
    assert project.files() == before
    project.write({"calculator.py": CODE.replace("return n", "return -n")}).commit()
    project.write({"calculator.py": CODE}).git("update-index", "--assume-unchanged", "calculator.py")
    result = commit(project, "--all")
    assert (result.code, "does not fit calculator.py" in result.json["left_out"][0]["reason"]) == (1, True)
    assert project.git("branch", "--list", "work") == b""


@slow
def test_all_of_an_applied_goal_and_its_revision_in_order_and_once(project):
    repository(calculator(project, checks=EXAMPLES), "--object-format=sha256").completed(RIGHT)
    project.hornet("apply")
    project.write({"calculator.py": FIXED.replace("= 1", "= 2")})
    reworded = edit("calculator.py", "def double(n):\n    return n + n")
    project.server.say(reworded)
    assert project.hornet("revise", "goal", "--feedback", "Add instead.", "--name", "add").code == 0
    project.manifest(
        "half.yaml", goal="Add half(n).", files=["half.py"], suite="none", checks=[{"run": "true"}]
    )
    assert project.completed(HALF, file="half.yaml").json["unproven"]
    project.git("checkout", "-q", "--detach")
    result = commit(project, "--all", "--strict")
    assert (result.code, "half" in [each["name"] for each in result.json["left_out"]]) == (1, True)
    assert commit(project, "--all", "--with-concerns").code == 0
    assert sorted(subjects(project)[1:]) == ["Add half(n)", "Update double in calculator.py"]
    assert project.git("show", "work:calculator.py").decode() == CODE.replace("return n", "return n + n")
    assert sorted(commit(project, "--all").json["already_committed"]) == ["add", "goal", "half"]
    assert (commit(project, "goal").json["already_committed"], len(subjects(project))) == (["goal"], 3)


@slow
@pytest.mark.parametrize("committed_with", ["\n", "\r\n"])
def test_line_ends_stay_as_git_add_would_leave_them(project, committed_with):
    repository(calculator(project, CODE.replace("\n", committed_with).encode()))
    project.write({".gitattributes": "* text=auto\n"}).git("add", ".gitattributes")
    project.git("commit", "-qm", "Attributes")
    project.write({"calculator.py": CODE.replace("\n", "\r\n").encode()}).completed(RIGHT)
    assert commit(project).code == 0
    assert project.git("show", "work:calculator.py").decode() == FIXED.replace("\n", committed_with)


@slow
def test_autocrlf_with_an_edit_in_the_same_file_and_a_new_file(project):
    calculator(project, files=["calculator.py", "half.py"], cells=[{"id": "all", "task": "Do it."}])
    repository(project, **{"core.autocrlf": "true"}).git("config", "core.safecrlf", "true")
    project.write({"calculator.py": CODE.replace("= 1", "= 2").replace("\n", "\r\n").encode()})
    project.completed(RIGHT + HALF)
    assert commit(project).json["commits"][0]["files"] == ["calculator.py", "half.py"]
    assert project.git("show", "work:calculator.py").decode() == FIXED
    assert project.git("show", "work:half.py") == b"def half(n):\n    return n // 2\n"
    assert commit(project).json["already_committed"] == ["goal"]


@slow
def test_filters_modes_and_deletions_in_a_subfolder(project):
    project.write({"app/calculator.py": CODE, "app/old.py": "X = 1\n", "other.txt": "Kept.\n"})
    project.write({".gitattributes": "calculator.py filter=rot\n", "rot.sh": "tr a-zA-Z n-za-mN-ZA-M\n"})
    (project.folder / "app/calculator.py").chmod(0o755)
    checks = [*SAYS_TWICE, {"run": "test ! -e old.py"}]
    goal = {"goal": "Double, and delete old.py.", "files": ["calculator.py", "old.py"], "checks": checks}
    project.manifest(source="app", suite="none", cells=[{"id": "all", "task": "Do it."}], **goal)
    repository(project, **{"filter.rot.clean": "sh rot.sh", "filter.rot.smudge": "sh rot.sh"})
    project.write({"app/calculator.py": CODE.replace("= 1", "= 2")}).completed(RIGHT + "\nDELETE old.py\n")
    project.git("config", "filter.rot.clean", "false")
    assert "external filter" in commit(project).reason
    project.git("config", "filter.rot.clean", "sh rot.sh")
    assert commit(project).code == 0
    changed = project.git("diff", "--name-status", "main", "work")
    assert changed == b"M\tapp/calculator.py\nD\tapp/old.py\n"
    assert project.git("ls-tree", "work", "app/calculator.py").startswith(b"100755")
    assert b"erghea 2 * a" in project.git("show", "work:app/calculator.py")
    assert project.git("cat-file", "--filters", "work:app/calculator.py").decode() == FIXED


@slow
def test_ignored_and_secret_files_stay_out(project):
    files = ["calculator.py", "local.ini", ".env"]
    calculator(project, files=files, cells=[{"id": "all", "task": "Do it."}]).write({".gitignore": "*.ini\n"})
    repository(project).completed(RIGHT + edit("local.ini", "size = 1") + edit(".env", "KEY=1"))
    (made,) = commit(project).json["commits"]
    assert (made["files"], made["withheld"]) == (["calculator.py"], [".env", "local.ini"])
    assert project.git("diff", "--name-only", "main", "work") == b"calculator.py\n"


@slow
def test_no_repository_no_commit_and_no_identity(project):
    once(project, built_calculator).env["GIT_CEILING_DIRECTORIES"] = str(project.folder.parent)
    refusals = [commit(project)]
    project.git("init", "-q", "-b", "main")
    refusals.append(commit(project))
    repository(project).git("config", "--unset", "user.email")
    refusals.append(commit(project))
    for result, cause in zip(refusals, ("no git repository", "no commit yet", "who you are"), strict=True):
        assert (result.code, cause in result.reason) == (2, True), result.reason
    project.env |= {"GIT_AUTHOR_EMAIL": "ci@example.invalid", "GIT_COMMITTER_EMAIL": "ci@example.invalid"}
    assert "Added 1 commit to work" in project.run("commit", "--branch", "work").out


def test_branches_that_cannot_be_written(tmp_path):
    project = repository(Project(tmp_path / "project").write({"a.txt": "a"}))
    project.git("worktree", "add", "-q", "-b", "elsewhere", tmp_path / "other")
    project.git("symbolic-ref", "refs/heads/alias", "refs/heads/main")
    found = Repository(project.folder)
    causes = {"main": "checked out", "elsewhere": "checked out", "alias": "another name", "main/x": "beside"}
    causes |= dict.fromkeys(["", "a b", "-f", "HEAD", "a..b", "@{-1}", "a\0"], "not a valid name")
    for name, cause in causes.items():
        with pytest.raises(BadInput, match=cause):
            Branch(found, name)
    branch = Branch(found, "work")
    project.git("branch", "work")
    with pytest.raises(Failed, match="moved meanwhile"):
        branch.advance(branch.base)


@slow
def test_from_a_linked_work_tree_with_a_submodule(project, tmp_path):
    library = repository(Project(tmp_path / "library").write({"factor.py": "TWO = 2\n"}))
    main = repository(calculator(Project(tmp_path / "main"), checks=EXAMPLES))
    local = ("-c", "protocol.file.allow=always")
    main.git(*local, "submodule", "add", "-q", library.folder, "lib")
    main.commit().git("worktree", "add", "-q", "--detach", project.folder)
    project.git(*local, "submodule", "update", "-q", "--init")
    project.completed(
        edit("calculator.py", "def double(n):\n    from lib.factor import TWO\n    return TWO * n")
    )
    checks = [{"file": "lib/half.py"}]
    project.manifest("lib.yaml", goal="Add half(n).", files=["lib/half.py"], checks=checks, suite="none")
    project.completed(HALF.replace("half.py", "lib/half.py"), file="lib.yaml")
    result = commit(project, "--all")
    assert (result.code, names(result), "submodule" in result.json["left_out"][0]["reason"]) == (
        1,
        ["goal"],
        True,
    )
    assert main.git("diff", "--name-only", "main", "work") == b"calculator.py\n"
