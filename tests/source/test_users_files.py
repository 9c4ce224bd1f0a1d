"""The user's files, from the snapshot to the patch."""

import os
import signal
import subprocess
import threading

from support.project import RIGHT, edit
from support.scripted import Say
from support.verdicts import judged, patched, stored

OLD, NEW = "def f():\n    return 1\n", "def f():\n    return 2\n"


def test_only_the_meant_bytes_differ(project):
    files = {
        "crlf.py": b"# one\r\n" + OLD.replace("\n", "\r\n").encode(),
        "bom.py": b"\xef\xbb\xbf" + OLD.encode(),
        "latin.py": b"# coding: latin-1\nNAME = 'caf\xe9'\n" + OLD.encode(),
        "notes.txt": b"caf\xe9\r\nreturn 1\nno newline",
        "tool.sh": b"#!/bin/sh\necho return 1\n",
        "mes données/été 2.py": OLD.encode(),
    }
    project.write(files | {".gitattributes": "*.sh text eol=lf\n"})
    (project.folder / "tool.sh").chmod(0o755)
    checks = [{"run": "./tool.sh", "contains": "return 2"}, {"example": "latin.f() == 2"}]
    project.manifest(
        goal="Return 2.", files=list(files), suite="none", checks=checks, cells=[{"task": "Do it."}]
    )
    project.commit()
    whole = {
        name: data.decode("latin-1").replace("ï»¿", "").replace("\r", "") for name, data in files.items()
    }
    whole["notes.txt"] = whole["notes.txt"].replace("é", "\ufffd")
    project.completed(
        "".join(edit(name, text.replace("return 1", "return 2")) for name, text in whole.items())
    )

    fresh, verified = patched(project), stored(project, "tree")
    for name, data in files.items():
        assert (fresh.folder / name).read_bytes() == verified[name] == data.replace(b"return 1", b"return 2")
    assert os.access(fresh.folder / "tool.sh", os.X_OK)


def test_links_are_copied_and_never_followed(project, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "private.py").write_text("PRIVATE = 'not for the model'\n")
    links = {"self": "self", "dangling": "gone", "out": "../outside", "out.py": str(outside / "private.py")}
    for name, target in links.items():
        (project.folder / name).symlink_to(target)
    look = {"run": "test -L self && test -L dangling && test -L out && ! cat out.py"}
    project.calculator(
        suite="none", files=["**/*.py"], checks=[look, {"example": "double(2) == 4"}], cells=[{"task": "Go."}]
    )
    judged(
        project,
        ("READ out.py\nREAD out/private.py", "looked"),
        (edit("out.py", "PRIVATE = 1"), "not_permitted"),
        (edit("out/private.py", "PRIVATE = 1"), "not_permitted"),
        (RIGHT, "passed"),
    )
    assert {name: stored(project)[name].decode() for name in links} == links
    assert "not for the model" not in "".join(project.server.prompts)


def test_dependencies_are_not_walked_copied_shown_or_patched(project):
    project.calculator(suite="none", files=["**/*.py"], cells=[{"task": "Go."}])
    heavy = [".venv", "node_modules", "web/node_modules", "env", "api/own-env", "target"]
    for folder in heavy:
        project.write({f"{folder}/lib/module{n}.py": "def double(n): 'installed'\n" for n in range(20)})
    project.write({"env/pyvenv.cfg": "", "api/own-env/pyvenv.cfg": "", "target/CACHEDIR.TAG": ""})
    (project.folder / "api/own-env/bin").mkdir()
    (project.folder / "api/own-env/bin/python").symlink_to("/usr/bin/python3")
    watched = [project.folder / folder / "lib" for folder in heavy if folder != "api/own-env"]

    for with_git in (False, True):
        if with_git:
            project.git("init", "-q")
            project.run("clean", "--force")
        for folder in watched:  # listing a folder would bring this up to date
            os.utime(folder, (0, 1))
        judged(project, (edit("node_modules/lib/new.py", "X = 1"), "not_permitted"), (RIGHT, "passed"))
        assert sorted(stored(project)) == ["calculator.py", "test_calculator.py"]
        assert [folder.stat().st_atime for folder in watched] == [0] * len(watched)
    assert "installed" not in "".join(project.server.prompts)


def test_the_users_work_is_taken_as_it_stood_and_left_alone(project):
    project.calculator(suite="none").write(
        {"edited.txt": "committed", "staged.txt": "committed", "gone.txt": ""}
    ).commit()
    project.write({"staged.txt": "staged"}).git("add", "staged.txt")
    project.write(
        {"edited.txt": "edited", "staged.txt": "after", "new.txt": "untracked", "inner/a.txt": "nested"}
    )
    (project.folder / "gone.txt").unlink()
    subprocess.run(["git", "init", "-q"], cwd=project.folder / "inner", check=True)
    before, asked = project.files(), threading.Event()

    project.server.respond = lambda request: asked.set() or Say(end="hang")
    with project.start("build", "goal.yaml") as process:
        assert asked.wait(120)
        process.send_signal(signal.SIGKILL)
    assert project.files() == before

    def commit_meanwhile(request):
        project.write({"edited.txt": "later"}).git("commit", "-qam", "Meanwhile")
        before.clear()
        before.update(project.files())
        return RIGHT

    project.server.respond = commit_meanwhile
    assert project.hornet("resume").status == "completed"
    assert project.files() == before
    texts = {name: data.decode() for name, data in stored(project).items() if name.endswith(".txt")}
    assert texts == {
        "edited.txt": "edited",
        "staged.txt": "after",
        "new.txt": "untracked",
        "inner/a.txt": "nested",
    }


def test_secrets_stay_out_unless_the_manifest_names_them(project):
    key = "-----BEGIN OPENSSH PRIVATE KEY-----\nhush3\n-----END OPENSSH PRIVATE KEY-----\n"
    secrets = {".env": "A=hush1", "app/.env.local": "A=hush2", "deploy/server.pem": key, "id_rsa": "hush4"}
    project.write(secrets | {".env.example": "A=", "ci.env": "NAMED=welcome"})
    project.env |= {"AWS_SECRET_ACCESS_KEY": "hush5", "HORNET_API_KEY": "hush6"}
    project.calculator(
        suite="none", files=["**"], reads=["app", "deploy"], include=["ci.env"], cells=[{"task": "Go."}]
    )
    project.commit()
    look = f"RUN env; cat ci.env {' '.join(secrets)} {project.folder}/.env\nREAD .env\nFIND A="
    result = judged(project, (look, "looked"), (edit(".env", "A=1"), "not_permitted"), (RIGHT, "passed"))

    assert "Left out of the snapshot: .env (looks like a secret)" in result.err
    assert sorted(stored(project)) == [".env.example", "calculator.py", "ci.env", "test_calculator.py"]
    assert "NAMED=welcome" in project.server.prompts[1]
    assert "hush" not in "".join(project.server.prompts)
    state = [path for path in (project.folder / ".hornet").rglob("*") if path.is_file()]
    assert not [path for path in state if b"hush" in path.read_bytes()]
