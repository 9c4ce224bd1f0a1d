"""What the model's commands change, and files that need the user's leave."""

from support.agent import FINISH, FIX, call, change, last_said, shop, together
from support.project import RIGHT, WRONG, unittest_file

RENAME = call("run", command="grep -rl total . | grep -v goal.yaml | xargs sed -i s/total/gross/g")
TESTS = {
    "test_prices.py": unittest_file("shop.prices", "test_total", "total(100) == 110"),
    "test_more.py": unittest_file("shop.prices", "test_it", "total(100) > 100"),
}


def test_changes_within_scope_stay_and_the_model_is_told_of_the_rest(project, server):
    project.write({".gitignore": "*.cache\n", "shop/old.txt": "old\n", "shop/mine.cache": "private\n"})
    script = (
        "sed -i 's,net + RATE,net + net * RATE // 100,' shop/prices.py; rm shop/old.txt; echo more >> README.md;"
        "printf '#!/bin/sh\\n' > shop/go.sh; chmod +x shop/go.sh; printf 'a\\0b' > shop/db.sqlite3;"
        "echo x > shop/mine.cache; echo 'def (' >> shop/cart.py; ln -s /etc/passwd shop/link; echo x > shop/.env"
    )
    result = shop(project).completed(call("run", command=script), FINISH)
    said = last_said(server)
    assert "Changes kept: shop/go.sh, shop/prices.py\nDeleted: shop/old.txt" in said
    for cause, path in [
        ("run the command again", "README.md"),
        ("not text", "shop/db.sqlite3"),
        ("would not parse", "shop/cart.py"),
        ("no regular file", "shop/link"),
        ("may not change", "shop/.env"),
    ]:
        assert f"{cause}): {path}" in said
    assert "mine.cache" not in said
    assert {concern["path"] for concern in result.json["concerns"]} == {
        "README.md",
        "shop/cart.py",
        "shop/old.txt",
    }
    assert b"new file mode 100755" in project.patch() and project.patch().count(b"diff --git") == 3


def test_a_rename_across_code_tests_and_docs_takes_one_question(project, server):
    keys = {"goal": "Rename total to gross everywhere.", "files": None, "suite": "python -m unittest"}
    shop(project.write(TESTS), checks=[{"run": "! grep -r 'total(' ." + " --include=*.py"}], **keys)
    request = call("request_file", path="test_prices.py, test_more.py", why="They call it.")
    assert project.build(RENAME, request).status == "waiting_for_user"
    assert "(protected; request_file asks the user" in last_said(server)
    project.hornet("answer", "goal", "q-1", "--text", "allow")
    server.say(RENAME, FINISH)
    result = project.hornet("resume")
    assert (result.status, result.json["concerns"]) == ("completed", []), result.out
    assert project.patch().count(b"diff --git") == 5


def test_edits_of_protected_files_are_one_question_and_deny_undoes_them(project, server):
    shop(project.write(TESTS), files=None, suite="python -m unittest")
    cheat = together(
        change("110", "0", "test_prices.py"), change("> 100", "> 0", "test_more.py"), FIX, FINISH
    )
    result = project.build(cheat)
    assert result.status == "waiting_for_user"
    assert "test_prices.py" in result.reason and "test_more.py" in result.reason
    project.hornet("answer", "goal", "q-1", "--text", "deny")
    server.say(FINISH)
    assert project.hornet("resume").status == "completed"
    assert "may not change `test_prices.py`" in last_said(server) and b"test_" not in project.patch()


def test_a_file_outside_the_users_scope_is_refused_until_it_is_allowed(project, server):
    docs = change("total(net)", "total(net), in per cent", "README.md")
    result = shop(project).build(
        together(FIX, docs), call("request_file", path="*.md", why="It is outdated.")
    )
    assert result.status == "waiting_for_user" and "request_file" in last_said(server)
    project.hornet("answer", "goal", "q-1", "--text", "allow")
    server.say(docs, FINISH)
    assert project.hornet("resume").json["concerns"] == []
    assert b"in per cent" in project.patch()


def test_direct_keeps_what_its_command_changes(project):
    project.write({"calculator.py": "def double(n):\n    return n + 2\n"})
    result = project.calculator().completed("RUN sed -i 's/n + 2/n * 2/' calculator.py")
    assert result.json["usage"]["requests"] == 1 and b"+    return n * 2" in project.patch()


def test_direct_does_all_that_one_reply_asks(project, server):
    project.write({f"{n}.txt": f"note {n}\n" for n in range(6)}).calculator()
    reads = "\n".join(f"READ {n}.txt" for n in range(6))
    project.completed(reads, WRONG + "RUN grep -c 'n + 2' calculator.py; seq 1 700", RIGHT)
    assert all(f"note {n}" in server.prompts[1] for n in range(6))
    assert "\n350\n" in server.prompts[2]


def test_a_question_beside_an_edit_is_asked_and_its_answer_seen(project, server):
    assert project.calculator().build(RIGHT + "ASK Floats too?").status == "waiting_for_user"
    project.hornet("answer", "goal", "q-1", "--text", "Whole numbers only.")
    server.say(RIGHT)
    assert project.hornet("resume").status == "completed"
    assert "Whole numbers only." in server.prompts[1] and "2 * n" in server.prompts[1]


def test_direct_may_ask_for_two_files_at_once(project, server):
    project.write({"a.txt": "a\n", "b.txt": "b\n"}).calculator()
    assert project.build("ASK May I also edit a.txt and b.txt?").status == "waiting_for_user"
    project.hornet("answer", "goal", "q-1", "--text", "yes")
    server.say(RIGHT + "a.txt\n```\na\nmore\n```\nb.txt\n```\nb\nmore\n```\n")
    assert project.hornet("resume").status == "completed"
    assert project.patch().count(b"diff --git") == 3
