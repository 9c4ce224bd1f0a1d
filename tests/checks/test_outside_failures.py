"""The model is not blamed for the environment, and the environment is not blamed for the model."""

import socket

import pytest

from support.project import RIGHT, WRONG, double, edit, unittest_file
from support.toolchains import first_on_path, own_home, question, script

ALSO_WRONG = double("return n + 3")
TEST = [{"test": "test_calculator.py"}]


@pytest.fixture
def port():
    """Of a server on the user's machine."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]


def connect(port):
    return f"socket.create_connection(('127.0.0.1', {port})).close()"


def with_test(project, assertion, imports="", **keys):
    text = unittest_file("calculator", "test_it", assertion)
    return project.write({"test_calculator.py": f"{imports}\n{text}"}).calculator(checks=TEST, **keys)


def test_a_server_on_the_users_machine_is_asked_about_before_any_request(project, port):
    with_test(project, f"double(2) == 4 or {connect(port)}", "import socket")
    asked = question(project)
    assert "Connection refused" in asked and "`services: [{run:" in asked
    project.hornet("answer", "q-1", "--text", "continue")
    project.completed(double("return n + 1"), ALSO_WRONG, RIGHT)


def test_node_words_it_differently(project, port):
    project.write({"check.js": f"require('net').connect({port}, '127.0.0.1');\n"})
    assert "`services" in question(project.calculator(suite="none", checks=[{"run": "node check.js"}]))


def test_a_servers_socket_is_not_offered_as_a_mount(project, monkeypatch):
    monkeypatch.chdir(own_home(project))
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("db.sock")
        check = {"run": f"ls {project.folder.parent}/home/db.sock"}
        asked = question(project.calculator(suite="none", checks=[check]))
    assert "`services" in asked and "--mount" not in asked


def test_a_file_that_only_the_user_has_is_named(project):
    rates = own_home(project) / "data/rates.txt"
    project.write({"../home/data/rates.txt": "4"})
    with_test(project, f"int(open({str(rates)!r}).read()) == double(2)")
    assert f"add: --mount {rates}\n" in question(project)
    project.completed(RIGHT, flags=["--mount", rates])


def test_a_program_that_a_test_starts_is_named(project):
    sdk = own_home(project) / ".sdk"
    script(sdk / "bin/judge", "true")
    first_on_path(project, sdk / "bin")
    with_test(project, "subprocess.run(['judge'], env={'PATH': '/usr/bin'})", "import subprocess")
    assert "the worker has no judge" in question(project)


def test_tests_that_fail_already_are_reported_with_cause_and_remedy(project, port):
    project.write(
        {"test_orders.py": "import socket\n" + unittest_file("calculator", "test_it", connect(port))}
    )
    project.write({"test_bug.py": unittest_file("calculator", "test_it", "1 == 2")})
    said = project.calculator().completed(RIGHT).err
    assert (
        "Cannot run in the worker: test_orders.py::T::test_it, as it connects" in said and "`services" in said
    )
    assert list(project.record("baseline.json")["causes"]) == ["test_orders.py::T::test_it"]


def test_a_refusal_that_only_working_code_meets_is_asked_about(project, port):
    project.write({"calculator.py": "import socket\n\n\ndef double(n):\n    raise NotImplementedError\n"})
    replies = [double(f"{connect(port)}\n    return {value}") for value in ("2 * n", "n + n", "n * 2")]
    result = project.calculator(suite="none").build(*replies)
    assert (result.code, len(project.server.requests)) == (3, 2)
    assert "whatever the model changes: it connects to a server" in result.reason


def test_an_unknown_error_of_a_library_is_asked_about_and_the_remedy_costs_no_request(project):
    test = """
        import os, sqlite3, pytest
        from calculator import double

        @pytest.fixture
        def database():
            return sqlite3.connect(os.environ.get("DATABASE", "/shop/orders"))

        def test_it(database):
            assert database.execute("select 6").fetchone()[0] == double(3)
    """
    project.write({"test_calculator.py": test}).calculator(checks=TEST, suite="pytest")
    result = project.build(WRONG, RIGHT, ALSO_WRONG)
    assert (result.code, len(project.server.requests)) == (3, 2)
    assert "unable to open database file" in result.reason and "`env`" in result.reason
    project.calculator(checks=TEST, suite="pytest", env={"DATABASE": ":memory:"}).completed()
    assert len(project.server.requests) == 2


def test_an_unknown_error_of_a_program_is_asked_about(project):
    sdk = own_home(project) / ".sdk"
    script(sdk / "bin/judge", "echo 'the licence has run out'; exit 1")
    result = project.calculator(checks=[{"run": "judge"}]).build(WRONG, RIGHT, flags=["--mount", sdk])
    assert result.code == 3 and "the licence has run out" in result.reason
    project.hornet("answer", "q-1", "--text", "stop")
    assert "Stopped as you asked" in project.hornet("resume").reason
    assert len(project.server.requests) == 2


@pytest.mark.parametrize(
    ("assertion", "wrong", "right"),
    [
        ("json.loads(double(2)) == 4", "return 'four'", "return str(2 * n)"),
        ("double(2) == 4", "return json.loads('four')", "return 2 * n"),
        ("double(2) == 4", "return 5", "return 2 * n"),
    ],
    ids=["a library fails on its value", "it calls a library wrongly", "a wrong value"],
)
def test_a_bug_that_the_model_twice_fails_to_mend_is_the_models(project, assertion, wrong, right):
    project.write({"calculator.py": f"import json\n\n\ndef double(n):\n    {wrong}\n"})
    with_test(project, assertion, "import json")
    project.completed(double(f"n += 0\n    {wrong}"), double(f"n *= 1\n    {wrong}"), double(right))


def test_a_file_that_the_model_has_yet_to_write_is_the_models(project):
    read = "pathlib.Path('rate.txt').read_text().strip() == '2'"
    with_test(project, read, "import pathlib", files=["calculator.py", "rate.txt"])
    project.completed(WRONG, RIGHT, edit("rate.txt", "2"))


def test_a_script_that_says_only_that_it_failed_is_the_projects_own(project):
    project.write({"Makefile": "check:\n\t@grep -qs '2 . n' calculator.py || (echo wrong; false)\n"})
    project.calculator(suite="none", checks=[{"run": "make check"}]).completed(WRONG, ALSO_WRONG, RIGHT)
