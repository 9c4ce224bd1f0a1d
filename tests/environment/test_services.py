"""`services`, with the real PostgreSQL and Redis."""

import glob
import socket

import pytest

from support.project import RIGHT, WRONG, edit
from support.toolchains import DOUBLES, needs, one_cell, question
from support.verdicts import judged

POSTGRES = max(glob.glob("/usr/lib/postgresql/*/bin"), default=None)


@needs("redis-server")
def test_redis_is_new_for_each_run_and_on_the_workers_own_loopback(project):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        service = {"run": f"redis-server --port {port}", "ready": f"redis-cli -p {port} ping"}
        count = f'test "$(redis-cli -p {port} incr runs)" = 1 && redis-cli -p {port} save'
        project.calculator(services=[service], suite=count, checks=[{"run": f"{count} && {DOUBLES['run']}"}])
        judged(project, (WRONG, "exited with 1"), (RIGHT, "passed"))
        assert project.record("baseline.json")["suite"]["succeeded"]
        assert project.hornet("verify").code == 0


@pytest.mark.skipif(not POSTGRES, reason="needs PostgreSQL")
def test_postgresql_as_the_manual_starts_it(project):
    project.write({"query.sql": "select 1;\n"})
    service = {"run": f"{POSTGRES}/postgres -D db -F", "ready": "pg_isready"}
    check = {"run": "psql -h localhost -d postgres -At -f query.sql", "contains": "42"}
    one_cell(project, ["query.sql"], check, setup=f"{POSTGRES}/initdb -N -D db", services=[service])
    judged(
        project,
        (edit("query.sql", "select nothing;"), "does not exist"),
        (edit("query.sql", "select 6 * 7;"), "passed"),
    )


def test_a_service_that_cannot_start_is_a_question_before_any_request(project):
    project.calculator(services={"run": "no-such-server", "ready": "false"})
    text = question(project)
    assert "The service `no-such-server` exited with 127" in text and "has no no-such-server" in text


def test_a_service_may_leave_a_daemon_and_its_start_is_not_the_checks_time(project):
    service = {"run": "(sleep 1.2; touch /tmp/up) &", "ready": "test -e /tmp/up"}
    check = {"run": f"test -e /tmp/up && {DOUBLES['run']}"}
    project.calculator(services=service, suite="none", checks=[check], limits={"check_timeout": 1}).completed(
        RIGHT
    )


def test_a_service_needs_both_commands(project):
    result = project.calculator(services=[{"run": "redis-server"}]).build()
    assert result.code == 2 and "services[0].ready is missing" in result.reason
