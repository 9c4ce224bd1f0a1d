"""The git repository in the worker's copy."""

from support.agent import FINISH, FIX, call, last_said, shop
from support.project import RIGHT
from support.toolchains import DOUBLES


def released(project):
    project.write({"gone.txt": "old secret\n", ".gitignore": "*.log\n"}).commit().git("tag", "v1.2.0")
    (project.folder / "gone.txt").unlink()
    project.commit().git("tag", "deployed-2024")
    project.git("remote", "add", "origin", "https://me:token@example.invalid/repository")
    project.write({".git/hooks/pre-commit": "#!/bin/sh\n"})
    return project


def test_it_has_one_commit_the_nearest_tag_and_nothing_of_the_users(project):
    facts = [
        'test "$(git describe --dirty)" = v1.2.0',
        'test "$(git rev-list --all --count)" = 1',
        'test -z "$(git status --porcelain; git remote; ls .git/hooks; git ls-files big.log)"',
        "git ls-files --error-unmatch calculator.py && git fsck --strict",
        "! git cat-file --batch-all-objects --batch | grep 'old secret'",
        "! grep -r token .git",
    ]
    checks = [DOUBLES, {"run": "git show HEAD:calculator.py | cmp calculator.py"}]
    released(project.calculator(suite="\n".join(facts), checks=checks, include="big.log")).write(
        {"big.log": ""}
    )
    before = project.files()
    project.completed(RIGHT)
    assert project.record("baseline.json")["suite"]["succeeded"] and project.files() == before


def test_what_a_command_does_to_it_is_gone_for_the_next(project, tmp_path):
    spoil = f"git config core.fsmonitor 'touch {tmp_path}/ran'; git tag -d v1.2.0 && git rm -q --cached calculator.py"
    released(project.calculator(suite=spoil, checks=[DOUBLES, {"run": f"{spoil} # again"}])).completed(RIGHT)
    assert not (tmp_path / "ran").exists()


def test_a_formatters_edit_of_the_same_size_is_seen(project):
    check = {"run": "sed -i s/return/RETURN/ calculator.py; ! git diff --quiet"}
    released(project.calculator(suite="none", checks=[DOUBLES, check])).completed(RIGHT)


def test_a_version_from_git_does_not_make_setup_read_every_file(project):
    setup = "git describe --dirty > version.txt"
    checks = [DOUBLES, {"run": "grep -x v1.2.0 version.txt"}]
    assert (
        "Building again" not in released(project.calculator(setup=setup, checks=checks)).completed(RIGHT).err
    )


def test_the_agents_git_diff_shows_its_own_change(project, server):
    shop(project).commit().completed(FIX, call("run", command="git diff"), FINISH)
    assert "+    return net + net * RATE // 100" in last_said(server)


def test_a_project_with_no_repository_gets_none(project):
    project.calculator(suite="none", checks=[DOUBLES, {"run": "! test -e .git"}]).completed(RIGHT)
