"""A change to the dependencies is judged on them, with the real pip, uv and npm."""

import json
import sys

import pytest

from support.agent import FINISH, call, change, last_said
from support.project import edit, unittest_file
from support.registry import Registry, wheel
from support.scripted import samples
from support.toolchains import needs, one_cell, outside, question
from support.verdicts import judged, patched, stored, verdicts

ONLINE = ["--setup-network"]
OLD, NEW = "def shout(text):\n    return text.upper()\n", "def loud(text):\n    return text.upper()\n"
APP = "import noise\n\n\ndef greet(name):\n    return noise.shout(name)\n"
MEND = edit("app.py", APP.replace("shout", "loud"))
TEST = unittest_file("app", "test_greet", "greet('a') == 'A'")
PYPROJECT = (
    '[project]\nname = "app"\nversion = "1.0"\nrequires-python = ">=3.10"\ndependencies = ["noise>=1,<2"]\n'
)
BUMP = edit("requirements.txt", "noise==2.0")


@pytest.fixture
def registry(tmp_path, project):
    with Registry(tmp_path / "registry") as made:
        for version, code in (("1.0", OLD), ("2.0", NEW)):
            made.for_python("noise", version, code)
        made.for_python("extra", "1.0", "")
        made.for_npm("noise", "1.0.0", "exports.shout = text => text.toUpperCase();")
        made.for_npm("noise", "2.0.0", "exports.loud = text => text.toUpperCase();")
        made.use_for(project)
        project.write({".gitignore": ".venv\nnode_modules\n"})
        yield made


def with_requirements(project, seed="", **keys):
    project.write({"requirements.txt": "noise==1.0\n", "app.py": APP, "test_app.py": TEST})
    outside(
        project, f"uv venv -q --python {sys.executable} && uv pip install -q -p .venv -r requirements.txt"
    )
    if seed:
        outside(project, ".venv/bin/python -m ensurepip")
    check = {"file": "requirements.txt", "contains": "noise==2"}
    keys = {"goal": "Use noise 2.", "suite": "python -m unittest"} | keys
    return one_cell(project, ["requirements.txt", "app.py"], check, **keys)


def with_uv(project):
    project.write({"pyproject.toml": PYPROJECT, "app.py": APP, "test_app.py": TEST})
    outside(project, f"uv sync -q --python {sys.executable}", VIRTUAL_ENV="")
    return project


def with_npm(project):
    package = {
        "name": "app",
        "version": "1.0.0",
        "scripts": {"test": "node --test"},
        "dependencies": {"noise": "^1.0.0"},
    }
    test = "require('node:test')('greet', () => require('assert').equal(require('./app').greet('a'), 'A'));"
    app = "const noise = require('noise');\nexports.greet = name => noise.shout(name);\n"
    project.write({"package.json": json.dumps(package, indent=2), "app.js": app, "app.test.js": test})
    outside(project, "npm install --no-audit --no-fund")
    return project


def upgrade(project, to="2.0", **keys):
    return project.manifest(goal="Upgrade noise.", upgrade={"package": "noise", "to": to}, **keys)


def answer(project, result, text):
    assert result.code == 3, result.err
    project.hornet("answer", result.json["questions"][-1]["id"], "--text", text)
    return project.hornet("resume")


def test_a_bump_with_no_mend_fails_on_the_new_version_and_the_users_environment_stays(project, registry):
    before = with_requirements(project, seed="pip").files()
    result = judged(project, (BUMP, "no attribute 'shout'"), (MEND, "passed"), flags=ONLINE)
    assert result.json["concerns"] == [] and result.err.count("Installing noise==2.0") == 1
    assert project.files() == before
    # The user goes on working, and the merged change is checked on the new version too, with what was installed.
    asked = len(registry.asked)
    project.write({"other.py": "import noise\n\nnoise.shout\n", "test_other.py": f"import other\n{TEST}"})
    refused = project.hornet("apply")
    assert refused.code == 1 and "no attribute 'shout'" in refused.reason
    (project.folder / "other.py").write_text("")
    applied = project.hornet("apply")
    assert applied.code == 0 and len(registry.asked) == asked
    assert "Run: pip install --upgrade noise==2.0" in applied.err


def test_with_no_network_the_user_is_asked_and_no_reply_is_bought_twice(project, registry):
    waiting = with_requirements(project).build(BUMP + MEND)
    assert waiting.code == 3 and "pip install --upgrade noise==2.0" in waiting.reason
    assert "--setup-network" in waiting.reason
    assert project.completed(flags=ONLINE).json["concerns"] == []
    assert len(project.server.requests) == 1


def test_judged_on_the_old_version_by_the_users_leave_it_is_not_clean(project, registry):
    result = answer(project, with_requirements(project).build(BUMP), "continue")
    concern = result.json["concerns"][0]
    assert (result.status, concern["kind"]) == ("completed", "stale_environment")
    assert "pip install --upgrade noise==2.0" in concern["text"]
    assert project.hornet("apply", "--strict").code == 1
    assert project.write({"notes.txt": ""}).hornet("apply").code == 0


def test_packages_on_disk_need_no_network(project, registry):
    wheel(project.folder / "wheels", "noise", "2.0", NEW)
    with_requirements(project)
    asked = len(registry.asked)
    judged(project, (BUMP, "no attribute 'shout'"), (MEND, "passed"))
    assert len(registry.asked) == asked


def test_an_index_on_disk_needs_no_network_either(project, registry):
    with_requirements(project, seed="pip")
    (registry.folder / "simple/noise/index.html").write_text('<a href="noise-2.0-py3-none-any.whl">2.0</a>')
    project.env["PIP_INDEX_URL"] = (registry.folder / "simple").as_uri()
    assert project.completed(BUMP + MEND).json["concerns"] == []


def test_the_agents_commands_run_on_its_own_list(project, registry, server):
    with_requirements(project, strategy="agent", model={"reviewer": "none"})
    bump = change("noise==1.0", "noise==2.0", "requirements.txt")
    look = call("run", command="python -c 'import noise; print(dir(noise))'")
    project.completed(bump, look, change("shout", "loud", "app.py"), FINISH, flags=ONLINE)
    assert "'loud'" in last_said(server, 2)


def test_results_are_committed_together_on_the_upgraded_packages(project, registry):
    upgrade(with_requirements(project)).commit().completed(MEND, flags=ONLINE)
    project.manifest(
        "yell.yaml", goal="Add yell.", files="yell.py", checks=[{"example": "yell('a') == 'A!'"}]
    )
    yell = edit("yell.py", "import noise\n\n\ndef yell(text):\n    return noise.shout(text) + '!'")
    project.completed(yell, file="yell.yaml", flags=ONLINE)
    left_out = project.hornet("commit", "--all", "--branch", "night").json["left_out"]
    assert "no attribute 'shout'" in left_out[0]["reason"]


DYNAMIC = (
    '[project]\ndynamic = ["dependencies"]\n[tool.setuptools.dynamic]\ndependencies = {file = "deps.txt"}\n'
)
WHEEL = "./vendor/noise-{}-py3-none-any.whl"
ON_THE_NEW = "no attribute 'shout'"
BUMPS = {
    "a list that another takes in": (
        {"requirements.txt": "-r deps/base.txt\n", "deps/base.txt": "noise==1.0\n"},
        ("deps/base.txt", "noise==2.0"),
        ON_THE_NEW,
    ),
    "a list that setuptools reads": (
        {"requirements.txt": "", "pyproject.toml": DYNAMIC, "deps.txt": "noise==1.0\n"},
        ("deps.txt", "noise==2.0"),
        ON_THE_NEW,
    ),
    "a path": (
        {"requirements.txt": WHEEL.format("1.0")},
        ("requirements.txt", WHEEL.format("2.0")),
        ON_THE_NEW,
    ),
    "a line that pip cannot read": ({}, ("requirements.txt", "noise=2.0"), "not a requirement"),
    "a package that came with a removed one": (
        {"requirements.txt": "big\n"},
        ("requirements.txt", "# none"),
        "No module named 'noise'",
    ),
    "another package's cap": (
        {"requirements.txt": "big==1.0\nnoise==1.0\n"},
        ("requirements.txt", "big==1.0\nnoise==2.0"),
        "noise<2",
    ),
    "a constraint": (
        {"requirements.txt": "-c pins.txt\nnoise\n", "pins.txt": "noise==1.0\n"},
        ("requirements.txt", "-c pins.txt\nnoise>=2"),
        "noise==1.0",
    ),
    "an old hash": ({}, ("requirements.txt", f"noise==2.0 --hash=sha256:{'0' * 64}"), "Hash mismatch"),
}


@pytest.mark.parametrize(("files", "bump", "why"), BUMPS.values(), ids=BUMPS)
def test_what_a_fresh_install_would_fail_on_does_not_complete(project, registry, files, bump, why):
    registry.for_python("big", "1.0", "", ["noise<2"])
    wheel(project.folder / "vendor", "noise", "2.0", NEW)
    with_requirements(project).write(files)
    if "big" in project.read("requirements.txt"):
        outside(project, "uv pip install -q -p .venv big")
    one_cell(
        project, [bump[0]], {"file": bump[0], "contains": bump[1]}, goal="Use noise 2.", may_remove="big"
    )
    result = project.build(edit(*bump), flags=[*ONLINE, "--max-turns", 1])
    assert result.code in (1, 3) and why in " ".join(result.reason.split())


def test_a_result_is_checked_on_an_upgrade_that_was_applied_and_not_installed(project, registry):
    with_requirements(project).completed(BUMP + MEND, flags=ONLINE)
    project.manifest("yell.yaml", goal="Add yell.", files="yell.py", checks=[{"example": "yell('a') == 'A'"}])
    project.completed(edit("yell.py", APP.replace("greet", "yell")), file="yell.yaml", flags=ONLINE)
    assert project.hornet("apply", "goal").code == 0
    assert ON_THE_NEW in project.hornet("apply", "yell").reason


def test_a_package_that_the_user_has_listed_since_does_not_hold_up_apply(project, registry):
    one_cell(with_requirements(project), ["a.txt"], {"file": "a.txt"}).completed(edit("a.txt", "a"))
    assert project.write({"requirements.txt": "noise==1.0\nextra\n"}).hornet("apply").code == 0


def test_a_listed_package_that_the_user_has_not_installed_is_a_question(project, registry):
    with_requirements(project).write({"requirements.txt": "noise==1.0\nextra\n", "old.py": "import extra\n"})
    one_cell(project, ["new.py"], {"example": "double(2) == 4"})
    replies = [
        edit("new.py", f"import old\n\ndef double(n):\n    return {body}") for body in ("2 * n", "n + n")
    ]
    waiting = project.build(*replies)
    assert waiting.code == 3 and "extra is in requirements.txt, and is not installed" in waiting.reason


def test_what_the_user_has_of_an_extra_follows_uvs_lock(project, registry):
    registry.for_python("big", "1.0", "", ["noise<2"])
    with_uv(project)
    extra = '[project.optional-dependencies]\nloud = ["noise"]\n'
    project.write({"pyproject.toml": PYPROJECT.replace('"noise>=1,<2"', '"big"') + extra})
    outside(project, f"uv sync -q --all-extras --python {sys.executable}", VIRTUAL_ENV="")
    registry.for_python("big", "2.0", "", ["noise>=2"])
    project.manifest(goal="Upgrade.", upgrade={"package": "big", "to": "2.0"})
    assert "`greet` in app.py fails" in project.completed(MEND, flags=ONLINE).err


@needs("npm")
def test_a_wider_range_with_no_lock_is_judged_on_its_newest(project, registry):
    wider = with_npm(project).read("package.json").replace("^1.0.0", "^1.0.0 || ^2.0.0")
    (project.folder / "package-lock.json").unlink()
    one_cell(project, ["package.json"], {"file": "package.json", "contains": "^2"}, goal="Allow noise 2.")
    judged(project, (edit("package.json", wider), "shout is not a function"), flags=ONLINE)


def test_a_lifted_cap_is_not_judged_on_the_version_below_it(project, registry):
    with_requirements(project).write({"requirements.txt": "noise<2\n"})
    one_cell(
        project, ["requirements.txt"], {"file": "requirements.txt", "contains": "<3"}, goal="Allow noise 2."
    )
    assert "allows a newer version" in project.build(edit("requirements.txt", "noise<3")).reason


def test_a_version_that_does_not_exist_goes_back_to_the_model(project, registry):
    made_up = edit("requirements.txt", "noise==2.9")
    judged(with_requirements(project), (made_up, "noise==2.9"), (BUMP + MEND, "passed"), flags=ONLINE)


def test_a_package_that_the_goal_does_not_name_is_a_question_before_it_is_fetched(project, registry):
    both = edit("requirements.txt", "noise==2.0\nextra")
    waiting = with_requirements(project).build(both + MEND, BUMP + MEND, flags=ONLINE)
    assert "extra, which the goal does not name" in waiting.reason
    assert answer(project, waiting, "deny").status == "completed"
    assert "does not allow extra" in verdicts(project)[0]
    assert not any("extra" in path for path in registry.asked)


def test_a_package_that_is_taken_off_the_list_is_gone(project, registry):
    with_requirements(project)
    one_cell(project, ["requirements.txt", "app.py"], {"file": "requirements.txt", "lacks": "noise"})
    without = edit("app.py", "def greet(name):\n    return name.upper()")
    result = project.build(edit("requirements.txt", "# none"), without, flags=["--max-turns", 1])
    assert result.code == 1 and "No module named 'noise'" in verdicts(project)[0]


def test_setup_that_installs_is_run_again_for_the_new_list(project, registry):
    project.write({"requirements.txt": "noise==1.0\n", "app.py": APP, "test_app.py": TEST})
    setup = ["uv venv -q", "uv pip install -q -p .venv -r requirements.txt"]
    check = {"file": "requirements.txt", "contains": "noise==2"}
    one_cell(project, ["requirements.txt", "app.py"], check, goal="Use noise 2.", setup=setup)
    judged(project, (BUMP, "no attribute 'shout'"), (MEND, "passed"), flags=ONLINE)


def test_a_revision_starts_on_its_parents_packages(project, registry):
    with_requirements(project).completed(BUMP + MEND, flags=ONLINE)
    project.manifest(
        "more.yaml",
        parent="goal.yaml",
        goal="Add twice.",
        checks=[{"example": "twice('a') == 'AA'"}],
        files="app.py",
    )
    result = project.completed(
        edit("app.py", "def twice(name):\n    return 2 * greet(name)"), file="more.yaml", flags=ONLINE
    )
    assert result.json["already_failing"] == []


def test_an_upgrade_with_uv_is_one_patch_with_the_lock_and_a_cell_for_each_cause(project, registry):
    other = APP.replace("greet", "warn")
    with_uv(project).write(
        {"alarm.py": other, "test_alarm.py": TEST.replace("app", "alarm").replace("greet", "warn")}
    )
    saved = project.commit().hornet(
        "new", "--template=upgrade", "--var=package=noise", "--var=version=2.0", "--name=goal"
    )
    assert saved.code == 0, saved.err
    result = project.completed(edit("alarm.py", other.replace("shout", "loud")), MEND, flags=ONLINE)
    assert [cell["id"] for cell in result.json["cells"]] == ["raise", "1-warn", "2-greet"]
    assert result.json["concerns"] == []
    assert result.json["changed"] == ["alarm.py", "app.py", "pyproject.toml", "uv.lock"]
    assert all(
        "no attribute 'shout'" in prompt and "uv.lock" not in prompt for prompt in project.server.prompts
    )
    fresh = patched(project)
    assert "noise>=2.0,<3" in fresh.read("pyproject.toml")
    outside(
        project,
        f"cd {fresh.folder} && rm -r .venv && uv run -q --locked -p {sys.executable} python -m unittest",
    )
    assert project.hornet("commit", "--branch", "upgraded").code == 0


def test_a_search_mends_what_fails_on_the_new_version(project, registry):
    upgrade(with_requirements(project), strategy="search")
    draw = samples("    return noise.whisper(name)\n", "    return noise.loud(name)\n")
    result = project.completed(*[draw] * 4, flags=ONLINE)
    assert "2 new versions, 1 pass what failed" in result.err
    assert "no attribute 'shout'" in project.server.prompts[0]


def test_an_upgrade_that_breaks_nothing_takes_no_request(project, registry):
    registry.for_python("noise", "1.5", OLD)
    result = upgrade(with_requirements(project), "1.5").completed(flags=ONLINE)
    assert (result.json["concerns"], project.server.requests) == ([], [])
    assert stored(project, "tree")["requirements.txt"] == b"noise==1.5\n"


def test_an_upgrade_that_the_user_has_installed_still_needs_its_mend(project, registry):
    with_requirements(project).write({"test_plain.py": TEST.replace("greet('a')", "'A'")})
    outside(project, "uv pip install -q -p .venv noise==2.0")
    upgrade(project).completed(MEND)
    assert "loud" in stored(project, "tree")["app.py"].decode()


def test_an_upgrade_that_cannot_be_installed_stops_before_any_request(project, registry):
    result = upgrade(with_requirements(project)).build()
    assert (result.code, project.server.requests) == (1, []) and "--setup-network" in result.reason
    assert (
        "has noisy"
        in upgrade(project).manifest(goal="Up.", upgrade={"package": "noisy", "to": "2"}).build().reason
    )


def test_a_compiled_list_is_compiled_again(project, registry):
    with_requirements(project).write({"requirements.in": "noise<2\n"})
    outside(project, "uv pip compile -q requirements.in -o requirements.txt")
    result = upgrade(project).completed(MEND, flags=ONLINE)
    assert result.json["concerns"] == [] and b"noise==2.0" in stored(project, "tree")["requirements.txt"]


def test_a_lock_that_cannot_be_updated_is_a_concern(project, registry):
    one_cell(with_uv(project), ["pyproject.toml"], {"file": "pyproject.toml", "contains": "1.1"})
    release = edit("pyproject.toml", PYPROJECT.replace('"1.0"', '"1.1"'))
    concerns = project.completed(release).json["concerns"]
    assert [each["kind"] for each in concerns] == ["stale_environment"] and "uv sync" in concerns[0]["text"]
    project.write({"notes.txt": "Edited since."})
    assert project.completed(flags=ONLINE).json["changed"] == ["pyproject.toml", "uv.lock"]


@needs("npm")
def test_an_upgrade_with_npm(project, registry):
    before = upgrade(with_npm(project), "2.0.0").files()
    result = project.completed(edit("app.js", "exports.greet = name => noise.loud(name);"), flags=ONLINE)
    assert (result.json["concerns"], result.json["changed"]) == (
        [],
        ["app.js", "package-lock.json", "package.json"],
    )
    assert project.files() == before
    outside(project, f"cd {patched(project).folder} && npm ci --no-audit && npm test")


def test_an_upgrade_does_not_open_the_list_to_the_model(project, registry):
    silenced = edit("pyproject.toml", f'{PYPROJECT}[tool.pytest.ini_options]\naddopts = "--co"')
    waiting = upgrade(with_uv(project)).build(silenced + MEND, flags=[*ONLINE, "--max-turns", 1])
    assert waiting.code == 3 and "pyproject.toml" in waiting.reason


@needs("npm")
def test_a_candidates_scripts_never_have_the_network(project, registry):
    package = json.loads(with_npm(project).read("package.json"))
    package["dependencies"]["noise"] = "^2.0.0"
    package["scripts"]["postinstall"] = f"node -e \"fetch('{registry.url}/called').catch(() => 0)\""
    check = {"file": "package.json", "contains": "^2"}
    one_cell(project, ["package.json", "app.js"], check, goal="Use noise 2.", setup="npm ci --no-audit")
    mend = edit("app.js", "exports.greet = name => noise.loud(name);")
    result = project.completed(edit("package.json", json.dumps(package, indent=2)) + mend, flags=ONLINE)
    assert "Building again: npm ci" in result.err and "/called" not in registry.asked


@needs("cargo")
def test_cargos_lock_follows_its_list(project):
    manifest = '[package]\nname = "app"\nversion = "{}"\nedition = "2021"\n'
    project.write({"Cargo.toml": manifest.format("1.0.0"), "src/lib.rs": ""})
    outside(project, "cargo generate-lockfile --offline")
    one_cell(project, ["Cargo.toml"], {"file": "Cargo.toml", "contains": "1.1.0"}, suite="none")
    assert project.completed(edit("Cargo.toml", manifest.format("1.1.0"))).json["concerns"] == []
    assert b'version = "1.1.0"' in stored(project, "tree")["Cargo.lock"]


def test_a_package_of_a_workspace_is_not_installed_as_if_it_stood_alone(project):
    project.write(
        {"package-lock.json": "{}", "web/package.json": '{"dependencies": {"noise": "1"}}'}
    ).commit()
    check = {"file": "package.json", "contains": "2"}
    one_cell(project, ["package.json"], check, goal="Use noise 2.", source="web")
    waiting = project.build(edit("package.json", '{"dependencies": {"noise": "2"}}'))
    assert waiting.code == 3 and "package-lock.json is outside the source folder" in waiting.reason


def test_another_installers_packages_are_a_question(project):
    project.write({"package.json": '{"dependencies": {"noise": "1"}}', "pnpm-lock.yaml": ""})
    one_cell(project, ["package.json"], {"file": "package.json", "contains": "2"}, goal="Use noise 2.")
    waiting = project.build(edit("package.json", '{"dependencies": {"noise": "2"}}'), flags=ONLINE)
    assert waiting.code == 3 and "pnpm install" in waiting.reason


def test_setup_gets_the_users_index_without_its_password(project, registry):
    project.env["PIP_INDEX_URL"] = f"{registry.url}/simple".replace("//", "//me:secret-word@")
    one_cell(
        project,
        ["a.txt"],
        {"run": "cat seen; missing-program"},
        setup="env > seen; cat /etc/*rc /etc/pip.conf >> seen",
    )
    question(project)
    seen = next(project.folder.glob(".hornet/workspace/*/*/project/seen")).read_text()
    assert f"PIP_INDEX_URL={registry.url}/simple" in seen and "secret-word" not in seen
