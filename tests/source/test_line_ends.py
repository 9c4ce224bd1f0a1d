"""A checkout whose CRLF is git's doing."""

import pytest

from hornet_pipeline.source import snapshot
from hornet_pipeline.source.line_ends import LineEnds
from hornet_pipeline.source.store import Store
from hornet_pipeline.source.tree import Tree
from support.project import RIGHT
from support.repositories import commit, repository

FILES = {
    ".gitattributes": b"*.bat eol=crlf\n*.raw -text\n*.sh text\n",
    "app/plain.txt": b"a\n",
    "app/check.sh": b"a\n",
    "app/run.bat": b"a\n",
    "app/data.raw": b"a\r\n",
    "app/committed.csv": b"a\r\n",
}


def checked_out(project, **config):
    repository(project)
    for name, value in config.items():
        project.git("config", f"core.{name}", value)
    project.git("rm", "-rqf", ".")
    project.git("reset", "-q", "--hard")


@pytest.mark.parametrize(
    ("config", "converted"),
    [
        ({"autocrlf": "yes"}, {"plain.txt", "check.sh", "untracked.txt", "new.sh"}),
        ({"autocrlf": "false", "eol": "crlf"}, {"check.sh", "new.sh"}),
        ({"autocrlf": "input", "eol": "crlf"}, set()),
        ({"autocrlf": "false"}, set()),
    ],
)
def test_only_the_crlf_that_git_would_take_out_is_taken_out(project, tmp_path, config, converted):
    checked_out(project.write(FILES), **config)
    project.write({"app/untracked.txt": b"a\r\n", "app/mixed.sh": b"a\r\nb\n", "app/gone.sh": b"a\r\n"})
    store, source = Store(tmp_path / "store"), project.folder / "app"
    taken = snapshot.take(store, source, frozenset(), (), set()).tree
    tree = Tree(store, taken, taken).with_files({"new.sh": b"a\r\n", "new.bat": b"a\r\n", "gone.sh": None})
    line_ends = LineEnds(source)
    copy = line_ends.for_worker(tree)
    assert {path: copy.read(path) for path in copy.changed_from(tree)} == dict.fromkeys(converted, b"a\n")
    for path in tree.paths:
        assert line_ends.for_user(tree, path, copy.read(path)) == tree.read(path)


def test_a_script_runs_in_the_worker_and_the_users_files_keep_their_line_ends(project):
    script = "#!/bin/sh\nif true; then\n  grep -q 'return n [*] 2$' calculator.py\nfi\n"
    project.write({"check.sh": script}).calculator(
        checks=[{"run": "./check.sh"}], format="sed -i 's/2 [*] n$/n * 2/' calculator.py"
    )
    (project.folder / "check.sh").chmod(0o755)
    checked_out(project, autocrlf="true")
    assert (project.folder / "check.sh").read_bytes().startswith(b"#!/bin/sh\r\n")
    project.completed(RIGHT)
    assert b"+    return n * 2\r\n" in project.patch()
    assert commit(project).code == 0
    assert project.git("show", "work:calculator.py") == b"def double(n):\n    return n * 2\n"
    assert project.hornet("apply").code == 0
    assert (project.folder / "calculator.py").read_bytes() == b"def double(n):\r\n    return n * 2\r\n"
    assert project.git("diff", "--name-only") == b"calculator.py\n"
