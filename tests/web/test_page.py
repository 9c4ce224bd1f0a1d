"""`hornet serve`, in real Chromium and by keyboard alone."""

import os
import re
from pathlib import Path

import httpx
import pytest

from support.front_ends import in_this_process, serving, serving_in_a_thread
from support.modules import module, name, number_in, right, with_modules
from support.project import RIGHT, WRONG, edit
from support.repositories import hook, repository, without_user_config
from support.revisions import SAYS_TWICE, built_calculator, calculator_and_revision, once
from support.scripted import Raw, Say, ScriptedServer

pytestmark = pytest.mark.slow
MARKUP = '<img src=x onerror="window.ran=1"></textarea><script>window.ran=1</script>'


@pytest.fixture
def address(project, monkeypatch):
    """The inbox's address."""
    with serving_in_a_thread(in_this_process(without_user_config(project), monkeypatch)) as address:
        yield address


def looks_right(browser, state):
    """Nothing is wider than a phone, and no text has become markup. HORNET_TEST_SHOTS is a folder for pictures."""
    browser.look(360, "dark")
    assert browser.value("document.documentElement.scrollWidth") <= 360
    if folder := os.environ.get("HORNET_TEST_SHOTS"):
        for width, scheme in ((360, "dark"), (1000, "light")):
            browser.look(width, scheme)
            Path(folder, f"{state}-{scheme}.png").write_bytes(browser.screenshot(whole=False))
    assert browser.value("[window.ran, document.querySelectorAll('img, body script').length]") == [None, 0]


def outcome(browser, text):
    browser.shows("#outcome", text)


def at(browser, run):
    browser.until(f"document.body.dataset.run == '{run}'")


def asks(browser, text):
    browser.until("byId('notice').open")
    browser.shows("#notice", text)


def agree(browser, text):
    asks(browser, text)
    browser.press("Tab", "Enter")


def test_a_morning_of_reviewing(project, server, browser, address):
    checks = [
        {
            "example": "double({{ 4 if module != 'mods/m2.py' else 0 }}) == {{ 8 if module != 'mods/m2.py' else 0 }}"
        }
    ]
    with_modules(
        project, 4, checks=[*checks, {"example": "double(0) == 0"}], leave=["test_all.py"], deliver=[]
    ).commit()
    project.git("config", "user.name", "Test")
    project.git("config", "user.email", "test@example.invalid")
    failure, clean, doubtful, asking = map(name, range(4))
    replies = {0: edit(module(0), "def double(n):\n    return 3 * n"), 3: f"ASK Which? {MARKUP}"}
    server.respond = lambda body: replies.get(number_in(body)) or right(body)
    project.build(flags=("--max-turns", 1))
    server.respond = right

    browser.go(address)
    assert browser.texts(".runs a", "textContent") == [asking, doubtful, clean, failure]
    looks_right(browser, "inbox")
    browser.press("/")
    browser.type("m1")
    assert browser.texts(".runs li:not([hidden]) a", "textContent") == [clean]
    browser.value("byId('filter').value = ''; filter()")
    browser.press("Escape", "j", "Enter")

    at(browser, asking)
    browser.shows("label", MARKUP)
    looks_right(browser, "question")
    browser.press("t")
    browser.type("Whole numbers")
    browser.press("Enter", control=True)
    outcome(browser, f"{asking}: no change")
    browser.press("h")
    browser.type("Multiply.")
    browser.press("Tab", "Enter")
    outcome(browser, f"{asking}: completed")
    assert "Whole numbers" in server.prompts[-1] and "Multiply." in server.prompts[-1]

    browser.press("j")
    at(browser, doubtful)
    browser.shows("h1", "unproven")
    looks_right(browser, "concerns")
    browser.press("d")
    asks(browser, f"Discard {doubtful}?")
    looks_right(browser, "discarding")
    browser.press("Enter")
    browser.until("!sending.size")
    assert project.run_folder(doubtful).exists()
    browser.press("d")
    agree(browser, "removed for good")
    outcome(browser, f"Discarded {doubtful}")
    assert not project.run_folder(doubtful).exists()

    browser.go(address.replace("/?", f"/run/{clean}?"))
    assert browser.texts("#intent") == ["Intent: Leave test_all.py."]
    assert "return 2 * n" in browser.texts("#diff .added .text")[0]
    browser.press("a")
    outcome(browser, "Applied")
    assert "2 * n" in project.read(module(1))
    looks_right(browser, "applied")
    browser.press("z")
    outcome(browser, "Restored")
    assert "2 * n" not in project.read(module(1))
    browser.press("c")
    browser.type("two..dots")
    browser.press("Enter")
    browser.until("byId('outcome').className == 'bad'")
    outcome(browser, "two..dots")
    looks_right(browser, "error")
    browser.value("byId('branch').select()")
    browser.type("night")
    browser.press("Enter")
    outcome(browser, "Made 1 commit on night")
    assert b"2 * n" in project.git("show", f"night:{module(1)}")

    server.say(edit(module(1), "def double(n):\n    return n + n"))
    browser.press("f")
    browser.type("Use a sum.")
    browser.press("Enter", control=True)
    outcome(browser, "use-a-sum: completed")
    browser.press("u")
    at(browser, "")
    browser.press("c", "Enter")
    agree(browser, "Left out, as they have concerns: use-a-sum")
    outcome(browser, "Made 1 commit on night")
    outcome(browser, "Left out use-a-sum: It has concerns.")
    browser.press("Escape")
    # Not with the mouse: the last commit's progress may still go from the page, which moves these.
    browser.value("byId('with-concerns').click(); byId('commit-all').click()")
    agree(browser, "Concern: Nothing that was checked broke")
    outcome(browser, "Concern: use-a-sum: ")
    assert b"n + n" in project.git("show", f"night:{module(1)}")

    browser.go(address.replace("/?", f"/run/{failure}?"))
    browser.shows("#attempts", "failed")
    looks_right(browser, "failure")
    asked = {each["request"]["url"].split("/?")[0] for each in browser.seen("Network.requestWillBeSent")}
    assert all(url.startswith((address.split("/?")[0], "data:")) for url in asked)
    assert not browser.seen("Log.entryAdded")


def test_a_live_build_is_followed_stopped_and_resumed_across_a_restart(project, server, browser):
    project.calculator(suite="none")
    server.say(WRONG, Say(f"Let me think {MARKUP} ", end="trickle"), Say("Thinking again. ", end="trickle"))
    with serving(project) as address:
        browser.go(address)
        browser.shows("#content", "No runs yet")
        with project.start("build", "goal.yaml", "--for", "1h") as build:
            try:
                browser.shows("#live", MARKUP)
                live = browser.texts("#live")[0]
                assert re.search("cell goal.*attempt 2.*min left.*double", live, re.S)
                browser.shows("#content", "Running")
                looks_right(browser, "live")
                browser.press("j", "Enter")
                at(browser, "goal")
                browser.value("window.isSamePage = true")
                looks_right(browser, "running")
                browser.press("s")
                outcome(browser, "Stopped goal")
                assert build.wait(60) == 5
            finally:
                build.kill()
        browser.press("r")
        browser.shows("#live", "Thinking again.")
        browser.press("h")
        browser.type("half a thought")

    browser.shows("#offline", "does not answer")
    looks_right(browser, "offline")
    assert project.hornet("status").json["running"]
    with serving(project) as again:
        assert again == address
        port = httpx.URL(address).port
        listening = f"0100007F:{port:04X} 00000000:0000 0A"
        assert listening in Path("/proc/net/tcp").read_text()
        taken = project.hornet("serve", "--no-open", "--port", port)
        assert taken.code == 2 and "Cannot listen" in taken.reason
        browser.until("byId('offline').hidden")
        assert browser.value("[document.activeElement.value, window.isSamePage]") == ["half a thought", True]
        server.say(RIGHT)
        server.trickle_ends.set()
        browser.shows("h1", "Completed")
        outcome(browser, "goal: completed")
        assert browser.value("window.isSamePage")


def test_typed_text_outlasts_its_field_and_the_page(project, server, browser, address):
    project.calculator(suite="none", checks=SAYS_TWICE).build(WRONG, flags=["--max-turns", 1])
    page = address.replace("/?", "/run/goal?")
    browser.go(page)
    browser.press(*"hUse ")
    project.completed(RIGHT)
    browser.shows("h1", "Completed")
    browser.press(*"a sum")
    assert browser.value("[document.activeElement.value, sending.size]") == ["Use a sum", 0]
    looks_right(browser, "unsent")
    browser.press("Escape", *"fLater")
    browser.go(page)
    assert browser.texts("textarea", "value") == ["Use a sum", "Later"]
    assert not project.hornet("status").json["applied"]


def test_an_action_says_first_what_else_it_touches(project, server, browser, address):
    repository(once(project, calculator_and_revision))
    hook(project, "pre-commit", "echo Refused. >&2; exit 1")
    before = project.files()
    browser.go(address.replace("/?", "/run/half?"))
    assert browser.texts("#diff summary code") == ["calculator.py", "half.py"]
    browser.press("a")
    asks(browser, "goal: calculator.py")
    assert project.files() == before
    browser.press("Tab", "Enter")
    outcome(browser, "Applied goal, half")
    browser.press("z")
    agree(browser, "Undo 2 runs?")
    outcome(browser, "Restored")
    browser.press(*"cnight", "Enter")
    asks(browser, "git hooks (pre-commit)")
    looks_right(browser, "hooks")
    browser.click("#run-hooks")
    outcome(browser, "Refused.")

    browser.go(address.replace("/?", "/run/goal?"))
    browser.press("a")
    outcome(browser, "Applied goal")
    place = browser.click("#undo")
    outcome(browser, "Restored")
    browser.click(place)
    assert browser.value("sending.size") == 0 and not project.hornet("status", "goal").json["applied"]
    browser.press("d")
    agree(browser, "go with it: half")
    outcome(browser, "Discarded goal, half")


def test_strangers_are_refused(project, browser, address):
    once(project, built_calculator)
    with httpx.Client(trust_env=False) as http:
        base, token = address.split("/?")
        apply = f"{base}/run/goal/apply?{token}"
        for path in ("/", "/live", "/run/goal", "/page.js", "/?token=", "/?token=é", f"/?{token}x"):
            assert http.get(base + path).status_code == 403
        assert http.post(f"{base}/run/goal/apply").status_code == 403
        assert http.get(address, headers={"Host": "example.invalid"}).status_code == 403
        assert http.post(apply, headers={"Origin": "null"}).status_code == 403
        assert http.get(apply).status_code == 405
        assert http.get(f"{base}/run/nope?{token}").status_code == 404
        assert "notice" in http.post(f"{base}/run/goal/discard?{token}", data={"confirmed": "yes"}).json()
        browser.go(base)
        browser.shows("body", "needs the token")

        form = f"<form method=post action='{apply}'></form><script>document.forms[0].submit()</script>"
        with ScriptedServer({"/": Raw(form.encode(), content_type="text/html")}) as elsewhere:
            browser._call("Page.navigate", url=elsewhere.root)
            browser.shows("body", "no requests from other sites")
        assert "2 * n" not in project.read("calculator.py")
