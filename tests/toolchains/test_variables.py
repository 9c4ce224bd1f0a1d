"""`env:` and `--env`."""

import base64
import json
import subprocess

import pytest

from hornet_pipeline.checks.testing.outcomes import run_suite
from hornet_pipeline.errors import BadInput
from hornet_pipeline.manifest.load import load
from hornet_pipeline.worker.variables import Secrets, joined
from support.project import RIGHT, WRONG
from support.toolchains import in_sandbox, question, sandbox

SECRET = 'made-up/"value"-0123456789-for-a-test'
TOKEN = "tok_9fK2xQ7mZ4pL8vN1cR6tY3wB5hJ0sD2gA7eU"
NEEDS_IT = "import os\n\nURL = os.environ['SHOP_URL']\n\n\ndef double(n):\n    return n\n"


def shows_a_piece(text, value, size=8):
    return any(value[at : at + size] in text for at in range(len(value) - size + 1))


@pytest.mark.slow
def test_env_reaches_setup_the_suite_checks_and_examples_and_a_change_is_checked_again(project):
    project.write({"calculator.py": "import helper\n" + NEEDS_IT, "lib/helper.py": ""})
    checks = [{"example": "double(2) == 4"}, {"run": "cat made; echo $PORT", "contains": "sqlite://\n08"}]
    keys = {"checks": checks, "setup": "echo $SHOP_URL > made"}
    env = {"SHOP_URL": "sqlite://", "PYTHONPATH": "lib", "PORT": "08"}
    project.calculator(env=env, **keys).completed(RIGHT)
    assert project.record("baseline.json")["suite"]["tests"], "the user's PYTHONPATH hid Hornet's hook"
    project.calculator(env=env | {"SHOP_URL": "other://"}, limits={"max_turns": 1}, **keys)
    assert project.build(RIGHT).status != "completed"


@pytest.mark.slow
def test_a_manifests_variables_have_no_say_outside_the_sandbox(project, tmp_path):
    """The loader of any program that starts with these writes a log."""
    (tmp_path / "logs").mkdir()
    env = {"LD_DEBUG": "files", "LD_DEBUG_OUTPUT": f"{tmp_path}/logs/log"}
    assert "set to files\n" in in_sandbox(project, "echo set to $LD_DEBUG", **env)
    assert list((tmp_path / "logs").iterdir()) == []


@pytest.mark.slow
def test_a_passed_value_is_saved_nowhere_and_never_sent_to_the_model(project):
    printing = """
        import unittest
        from calculator import *

        class T(unittest.TestCase):
            def test_it(self):
                open("written", "w").write(URL)
                print(URL)
                start = "x" * 50 + os.environ["TOKEN"]  # so that unittest shortens it
                self.assertEqual(start + str(double(3)), start + "6")
    """
    project.write({"calculator.py": NEEDS_IT, "test_calculator.py": printing})
    project.calculator(checks=[{"test": "test_calculator.py"}])
    project.env |= {"SHOP_URL": SECRET, "TOKEN": TOKEN}
    assert "Pass --env SHOP_URL" in question(project)

    leak = "RUN echo $SHOP_URL; echo \"X = '$SHOP_URL'\" >> calculator.py"
    result = project.completed(leak, WRONG, RIGHT, flags=["--env", "SHOP_URL", "--env", "TOKEN"])
    assert "[$SHOP_URL]" in project.server.prompts[1]
    said = "".join(project.server.prompts) + json.dumps(project.record("baseline.json"))
    assert "chars]" in said and not shows_a_piece(said, TOKEN, 5)
    assert project.hornet("verify").code == 0, "the name is remembered"
    project.run("report")
    state = project.folder / ".hornet"
    store = ["git", f"--git-dir={state}/store", "cat-file", "--batch-all-objects", "--batch"]
    saved = {path: path.read_bytes() for path in state.rglob("*") if path.is_file()}
    saved["store"] = subprocess.run(store, capture_output=True, check=True).stdout
    saved["shown"] = json.dumps([project.server.prompts, result.out, result.err]).encode()
    assert [name for name, data in saved.items() if b"made-up" in data or b"for-a-test" in data] == []

    del project.env["SHOP_URL"]
    unset = project.hornet("verify")
    assert unset.code == 2 and "SHOP_URL is not set" in unset.reason


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ("A=made-up", "a name alone"),
        ("NOT_SET_HERE", "is not set"),
        ("HORNET_API_KEY", "starts with"),
        ("a b", "letters"),
    ],
)
def test_a_bad_flag_is_refused(project, given, said):
    result = project.calculator().build(flags=["--env", given])
    assert result.code == 2 and said in result.reason and "made-up" not in result.out + result.err


@pytest.mark.parametrize(
    ("env", "said"),
    [
        ("[TOKEN]", "must be a mapping"),
        ("{TOKEN: }", "use --env TOKEN"),
        ("{A: [1]}", "must be text"),
        ("{HORNET_ROOT: /}", "starts with HORNET_"),
        ("{'A=B': c}", "not a variable's name"),
    ],
)
def test_a_bad_key_is_refused(tmp_path, env, said):
    with pytest.raises(BadInput, match=said):
        load(tmp_path / "goal.yaml", tmp_path, f"goal: Go.\nenv: {env}")


def test_values_are_literal_and_a_revision_inherits_them(tmp_path):
    (tmp_path / "first.yaml").write_text("goal: Go.\nenv: {A: $HOME, B: 1.10, C: no, D: ''}")
    goal = load(tmp_path / "goal.yaml", tmp_path, "goal: More.\nparent: first.yaml")
    assert dict(goal.env) == {"A": "$HOME", "B": "1.10", "C": "no", "D": ""}


@pytest.mark.parametrize(
    ("value", "printed", "kept"),
    [
        ("first line\nsecond line", "> second line", "> [$X]"),
        ('quote"and\\slash', json.dumps(repr('quote"and\\slash')), "\"'[$X]'\""),
        ("db://me:made-up@host/a", "bad password made-up", "bad password [$X]"),
        ("a b/c&d=e", "?q=a%20b%2Fc%26d%3De", "?q=[$X]"),
        ("abcdefghijklmnopqrstuvwxyz", "'abcdefg...uvwxyz' == 1", "'[$X]...[$X]' == 1"),
        ("test", "test a ... ok", "test a ... ok"),
    ],
)
def test_hiding(value, printed, kept):
    assert Secrets({"X": value}).hidden(printed.encode()).decode() == kept


@pytest.mark.parametrize("before", ["", "me:", "user:", "someone:"])
@pytest.mark.parametrize("encode", [base64.b64encode, base64.urlsafe_b64encode, base64.b16encode])
@pytest.mark.parametrize("value", [TOKEN, "a?~>b9"])
def test_an_encoding_is_hidden_wherever_the_value_starts_in_it(value, before, encode):
    encoded = encode(f"{before}{value}\n".encode())
    hidden = Secrets({"X": value}).hidden(encoded)
    assert hidden.count(b"[$X]") == 1 and len(hidden) <= 2 * len(before) + 10


@pytest.mark.parametrize(
    "printed",
    [TOKEN[5:30], TOKEN.upper(), f"{TOKEN[:20]}\n{TOKEN[20:]}", f"{TOKEN[:5]}[9 chars]{TOKEN[14:]}"],
)
def test_a_long_piece_is_hidden_wherever_it_is_from(printed):
    assert not shows_a_piece(
        Secrets({"X": TOKEN}).hidden(printed.encode()).decode().lower(), TOKEN.lower(), 4
    )


def test_words_that_a_url_shares_stay_and_so_does_the_reports_json():
    secrets = Secrets({"X": "postgres://me:n0tf0rY0u@localhost/db"})
    assert secrets.hidden(b"test_localhost uses postgres") == b"test_localhost uses postgres"
    assert json.loads(secrets.hidden_in_report(json.dumps(["\n0tf0rY0u@"]).encode())) == ["\n[$X]"]
    assert secrets.hidden_in_report(b'["cut n0tf0rY0u') == '["cut [$X]'


def test_a_value_that_pytest_shortens_is_in_neither_its_output_nor_its_report(project):
    test = "import os\n\ndef test_it():\n    assert 1 == 2 or os.environ['SHOP_URL'] * 3 == ''\n"
    project.write({"test_it.py": test}).env["SHOP_URL"] = SECRET
    with sandbox(project, passed=("SHOP_URL",)) as (commands, snapshot):
        ran = run_suite(commands, snapshot, "pytest -q")
    assert "[$SHOP_URL]" in ran.details["test_it.py::test_it"]
    assert "made-up" not in repr(ran) and "for-a-test" not in repr(ran)


def test_a_value_too_short_to_hide_is_refused(project):
    project.calculator().env["PIN"] = "4711"
    result = project.build(flags=["--env", "PIN"])
    assert (result.code, "under `env:`" in result.reason, "4711" in result.out + result.err) == (
        2,
        True,
        False,
    )


def test_options_and_search_paths_are_joined():
    weaker = {"NODE_OPTIONS": "-a", "PATH": "/bin", "LANG": "C"}
    stronger = {"NODE_OPTIONS": "-b", "PATH": "tools", "LANG": "de"}
    assert joined(weaker, stronger) == {"NODE_OPTIONS": "-a -b", "PATH": "tools:/bin", "LANG": "de"}
