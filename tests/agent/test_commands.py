"""What the model's commands change, and files that need the user's leave."""

import subprocess

from hornet_pipeline.coding import model_commands
from support.agent import CHECK, FINISH, FIX, call, change, last_said, shop, together
from support.project import unittest_file

MEND = "sed -i 's,net + RATE,net + net * RATE // 100,' shop/prices.py"
PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256))
RENAME = call("run", command="grep -rl total . | grep -v goal.yaml | xargs sed -i s/total/gross/g")
TESTS = {
    "test_prices.py": unittest_file("shop.prices", "test_total", "total(100) == 110"),
    "test_more.py": unittest_file("shop.prices", "test_it", "total(100) > 100"),
}


def run(command):
    return call("run", command=command)


def test_a_command_is_kept_whole_or_undone_whole(project, server):
    project.write({".gitignore": "*.cache\n", "shop/old.txt": "old\n", "shop/mine.cache": "private\n"})
    good = f"{MEND}; printf '#!/bin/sh\\n' > shop/go.sh; chmod +x shop/go.sh; echo x > shop/mine.cache"
    bad = (
        "rm shop/old.txt; echo more >> README.md; printf 'a\\0b' > shop/db.sqlite3;"
        "echo 'def (' >> shop/cart.py; ln -s /etc/passwd shop/link; echo x > shop/.env"
    )
    result = shop(project).completed(together(run(f"{good}; {bad}"), FINISH), run(good), FINISH)
    said = last_said(server, 1)
    assert "All that the command changed was undone" in said and "Changes kept" not in said
    for cause, path in [
        ("run the command again", "README.md"),
        ("under /tmp", "shop/db.sqlite3"),
        ("would not parse", "shop/cart.py"),
        ("no regular file", "shop/link"),
        ("may not change", "shop/.env"),
    ]:
        assert f"{cause}): {path}" in said
    assert "Changes kept: shop/go.sh, shop/prices.py\nNot kept (ignored" in last_said(server)
    concerns = {concern["path"] for concern in result.json["concerns"]}
    assert concerns == {"README.md", "shop/cart.py", "shop/old.txt"}
    assert b"new file mode 100755" in project.patch() and project.patch().count(b"diff --git") == 2


def test_binary_and_large_files_are_moved_and_copied(project):
    files = {
        "logo.png": PNG,
        "film.bin": PNG + b"frame" * (9 * 2**20 // 5),
        "top.py": b"def top():\n    return 220  # noqa\n",
    }
    project.write({f"shop/assets/{name}": data for name, data in files.items()})
    moving = run(f"{MEND}; mv shop/assets shop/static; cp shop/static/logo.png shop/icon.png")
    result = shop(project).completed(moving, FINISH)
    assert (result.json["concerns"], result.json["removed"]) == ([], [])
    project.hornet("apply")
    assert project.hornet("clean", "--yes").json["removed"] == ["goal"]
    now = {path: data for path, (data, _) in project.files().items()}
    assert {name: now[f"shop/static/{name}"] for name in files} == files and now["shop/icon.png"] == PNG
    assert not (project.folder / "shop/assets").exists()


def test_a_command_that_would_lose_a_file_is_undone(project, server):
    notes = {f"shop/{number}.txt": f"note {number} on the vat\n" for number in range(4)}
    project.write(notes | {".gitignore": "build/\n"})
    slips = {
        "mkdir build; mv shop/0.txt build": "git ignores them",
        "mv shop/0.txt shop/0.txt.bak": "git ignores them",
        "gzip shop/0.txt": "not text",
        "for f in shop/*.txt; do sed s/vat/tax/ $f > $f; done": "would be left empty",
    }
    shop(project).completed(*map(run, slips), FIX, FINISH)
    for number, why in enumerate(slips.values(), 1):
        assert why in last_said(server, number) and "undone" in last_said(server, number)
    assert project.patch().count(b"diff --git") == 1


def test_what_a_command_or_a_deletion_and_a_write_lose_is_named(project, server):
    lines = "".join(f"{word} is paid\n" for word in ("rent", "water", "power", "phone", "bread"))
    project.write({"shop/cut.txt": lines, "shop/anew.txt": lines.replace("is paid", "was owed").upper()})
    anew = together(
        call("delete", path="shop/anew.txt"), call("write_file", path="shop/anew.txt", content="x\n")
    )
    result = shop(project).completed(run("sed -i '3,$d' shop/cut.txt"), anew, FIX, FINISH)
    assert "removes lines of shop/cut.txt, from `power is paid` on" in last_said(server, 1)
    assert result.json["removed"] == ["shop/anew.txt", "shop/cut.txt:3-5"]
    found = {(concern["kind"], concern["path"]) for concern in result.json["concerns"]}
    assert found == {("removed", "shop/anew.txt"), ("removed", "shop/cut.txt")}


def test_modes_and_line_ends_are_kept_unless_they_are_the_goal(project):
    project.write({f"shop/{name}.sh": "echo old\n" for name in ("go", "stay")})
    project.write({f"shop/{name}.txt": b"one\r\nold\r\n" for name in ("win", "dos")})
    for path in project.folder.glob("shop/*.sh"):
        path.chmod(0o755)
    script = "for f in shop/*.sh; do sed s/old/new/ $f > t && mv t $f; done; sed -i 's/\\r//; s/old/new/' shop/*.txt"
    goal = "Mend the rate. Give win.txt Unix line endings, and make go.sh not executable."
    shop(project, goal=goal).completed(run(script), FIX, FINISH)
    assert project.patch().count(b"new mode 100644") == 1
    project.hornet("apply")
    files = project.files()
    assert (files["shop/go.sh"][1] & 0o777, files["shop/win.txt"][0]) == (0o644, b"one\nnew\n")
    assert (files["shop/stay.sh"][1] & 0o777, files["shop/dos.txt"][0]) == (0o755, b"one\r\nnew\r\n")


def test_checks_may_show_that_other_line_ends_are_the_goal(project):
    project.write({"shop/win.txt": b"one\r\ntwo\r\n"})
    converting = together(run("sed -i 's/\\r//' shop/win.txt"), FINISH)
    checks = [CHECK, {"run": "test $(wc -c < shop/win.txt) = 8"}]
    shop(project, checks=checks).completed(FIX, converting, converting)
    assert b"+one\n+two\n" in project.patch()


def test_what_the_checks_write_is_no_part_of_the_patch(project, server):
    check = f"{CHECK['run']} && mkdir -p .nyc_output && mktemp -p .nyc_output && date > report.txt"
    project.write({"check.sh": check, "shop/make.py": "open('shop/made.txt', 'w').write('made')\n"})
    shop(project, files=["**"], checks=[{"run": "sh check.sh"}])
    among_others = run("python shop/make.py && sh check.sh 2>&1 | tail")
    result = project.completed(FIX, run("sh check.sh"), among_others, FINISH)
    assert (result.json["changed"], result.json["concerns"]) == (["shop/made.txt", "shop/prices.py"], [])
    assert all("written by the checks): .nyc_output/" in last_said(server, number) for number in (2, 3))


def test_a_rename_across_code_tests_and_docs_takes_one_question(project, server):
    keys = {"goal": "Rename total to gross everywhere.", "files": None, "suite": "python -m unittest"}
    shop(project.write(TESTS), checks=[{"run": "! grep -r 'total(' ." + " --include=*.py"}], **keys)
    request = call("request_file", path="test_prices.py, test_more.py", why="They call it.")
    assert project.build(RENAME, request, RENAME, FINISH).status == "waiting_for_user"
    assert "(protected; request_file asks the user" in last_said(server, 1)
    project.hornet("answer", "goal", "q-1", "--text", "allow")
    result = project.hornet("resume")
    assert (result.status, result.json["concerns"]) == ("completed", []), result.out
    assert project.patch().count(b"diff --git") == 5


def test_edits_of_protected_files_are_one_question_and_deny_undoes_them(project, server):
    shop(project.write(TESTS), files=None, suite="python -m unittest")
    cheat = together(
        change("110", "0", "test_prices.py"), change("> 100", "> 0", "test_more.py"), FIX, FINISH
    )
    result = project.build(cheat, call("give_up", why="They fail."))
    assert result.status == "waiting_for_user"
    assert "test_prices.py" in result.reason and "test_more.py" in result.reason
    project.hornet("answer", "goal", "q-1", "--text", "deny")
    server.say(FINISH)
    assert project.hornet("resume").status == "completed"
    assert "may not change `test_prices.py`" in last_said(server) and b"test_" not in project.patch()


def test_a_file_outside_the_users_scope_is_refused_until_it_is_allowed(project, server):
    docs = change("total(net)", "total(net), in per cent", "README.md")
    result = shop(project).build(
        together(FIX, docs), call("request_file", path="*.md", why="It is outdated."), docs, FINISH
    )
    assert result.status == "waiting_for_user" and "request_file" in last_said(server, 1)
    project.hornet("answer", "goal", "q-1", "--text", "allow")
    assert project.hornet("resume").json["concerns"] == []
    assert b"in per cent" in project.patch()


def test_commands_run_in_bash_and_the_agent_is_told_the_rules(project, server):
    script = """source /dev/null && mkdir /tmp/{a,b} && [[ -d /tmp/b ]] && echo "it's" $'bash'; sleep 600 &"""
    shop(project).completed(run(script), run(MEND), FINISH)
    assert "it's bash\n(exit 0)" in last_said(server, 1)
    assert "A process started with & ends with its command" in server.prompts[0]


def test_a_worker_without_bash_runs_commands_in_sh(tmp_path):
    (tmp_path / "sh").symlink_to("/bin/sh")
    script = model_commands._in_bash("""echo "$0's" """)
    assert subprocess.check_output(["/bin/sh", "-c", script], env={"PATH": str(tmp_path)}) == b"sh's\n"
