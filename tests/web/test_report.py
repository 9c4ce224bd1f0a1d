"""The page that `hornet report` writes, in real Chromium."""

import threading

import pytest

from support.project import RIGHT, WRONG, double, edit
from support.revisions import SAYS_TWICE, built_calculator, once

pytestmark = pytest.mark.slow

SECTIONS = ["verdict", "diff", "checks", "weak-spots", "questions", "steps", "attempts", "revisions"]
LOWEST_CONTRAST = """(() => {
  const luminance = colour => colour.match(/[\\d.]+/g).slice(0, 3).map(part => part / 255)
    .map(part => part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4)
    .reduce((sum, part, index) => sum + part * [0.2126, 0.7152, 0.0722][index], 0.05);
  const behind = node => (colour => colour == 'rgba(0, 0, 0, 0)' ? behind(node.parentElement) : colour)(
    getComputedStyle(node).backgroundColor);
  const ratios = [...document.querySelectorAll('main *')].filter(node => node.textContent)
    .map(node => luminance(getComputedStyle(node).color) / luminance(behind(node)));
  return Math.min(...ratios.map(ratio => Math.max(ratio, 1 / ratio)));
})()"""


def markup(place):
    return (
        f"</pre></td></style><img src=x onerror=document.title=1><script>{place}()</script>&amp;{{{{7*7}}}}"
    )


@pytest.fixture
def show(project, browser):
    """Writes the page, opens it, and checks what must hold of every page."""

    def show(*run):
        result = project.hornet("report", *run)
        assert result.code == 0, result.out + result.err
        browser.open(project.folder / result.json["report"])
        assert browser.texts("section", "id") == SECTIONS
        assert browser.texts("script, img, iframe, object, form, [src], [onerror]") == []
        requests = [event["request"]["url"] for event in browser.seen("Network.requestWillBeSent")]
        assert requests and all(url.startswith("data:") for url in requests)
        assert browser.seen("Log.entryAdded") == []
        browser.value("document.querySelectorAll('details').forEach(node => node.open = true)")
        backgrounds = set()
        for width, scheme in ((360, "dark"), (1100, "light")):
            browser.look(width, scheme)
            assert max(browser.texts("main *", "getBoundingClientRect().right")) <= width
            assert browser.value(LOWEST_CONTRAST) >= 4.5
            backgrounds.add(browser.value("getComputedStyle(document.body).backgroundColor"))
        assert len(backgrounds) == 2
        return dict(zip(SECTIONS, browser.texts("section"), strict=True))

    return show


def check_rows(browser):
    cells = browser.texts(".checks td", "innerText.trim().split('\\n')[0]")
    return [cells[start : start + 4] for start in range(0, len(cells), 4)]


def test_a_run_from_its_question_to_its_result_with_markup_everywhere(project, browser, show):
    name = "<b onclick=x>é&amp;'.txt"
    source = f"return 2 * n  # {markup('source')} \u202e {'wide' * 90}"
    project.write({name: "old\n"})
    project.calculator(
        goal=f"Double it. Delete {name}. {markup('goal')}",
        files=["calculator.py", name],
        cells=[{"id": "fix", "task": markup("task")}],
        may_remove=[name, "old"],
        allow=["suppression"],
    )
    assert project.build(WRONG, f"ASK {markup('question')}").status == "waiting_for_user"
    page = show()
    assert browser.texts("h1") == ["Waiting for an answer"]
    assert "not been accepted" in page["diff"] and "return n + 2" in page["diff"]
    assert check_rows(browser)[1] == ["double(0) == 0", "user", "pass", "fail"]
    assert markup("question") in page["questions"] and "hornet answer goal q-1" in page["questions"]
    assert browser.texts(".node small") == [*["done"] * 4, "waiting for user", "pending", "pending"]

    project.hornet("answer", "goal", "q-1", "--text", markup("answer"))
    project.completed(f"{markup('reply')}\n\n{double(source)}\nDELETE {name}\n")
    page = show()
    assert browser.texts("h1") == ["Completed"] and browser.value("document.title").startswith("goal")
    places = {
        "goal": "verdict",
        "source": "diff",
        "answer": "questions",
        "task": "steps",
        "reply": "attempts",
    }
    assert [place for place, section in places.items() if markup(place) not in page[section]] == []
    assert browser.texts("#intent") == [f"Intent: May remove {name}, old. Allow suppression."]
    assert browser.texts(".file summary code") == [name, "calculator.py"]
    assert browser.texts(".added .text") == ["    " + source.replace("\u202e", "\\u202e")]
    assert browser.texts(".added .keyword") == ["return"]
    assert check_rows(browser) == [
        ["double(-3) == -6", "user", "fail", "pass"],
        ["double(0) == 0", "user", "pass", "pass"],
        ["double(7) == 14", "user", "fail", "pass"],
        ["suite: python -m unittest", "project", "2 pass", "2 pass"],
    ]
    assert browser.texts(".outcome") == ["failed", "asked", "passed"]
    usage = project.hornet("status").json["usage"]
    assert sum(int(cost.split()[0]) for cost in browser.texts(".cost")) == usage["input_tokens"]
    assert "Not measured" in page["weak-spots"]
    assert str(project.folder) not in (project.run_folder() / "report.html").read_text()
    assert project.hornet("verify").json["verified"]


def test_an_unproven_result_shows_its_weak_spots_until_it_is_replaced(project, browser, show):
    project.calculator(checks=[{"example": "double(0) == 0"}], suite="none")
    project.completed(double("if n is None:\n        return 'never'\n    return n * 3"))
    project.hornet("verify", "--strength")
    page = show()
    assert browser.texts("h1") == ["Completed, unproven"] and "No check failed" in page["verdict"]
    assert "Intent" not in page["verdict"]
    assert browser.texts(".missed .text") == ["        return 'never'"]
    assert browser.texts("#weak-spots .added .text") == ["    return n * 4"]

    project.calculator(suite="none", checks=SAYS_TWICE).build(flags=["--max-turns", 1])
    page = show()
    assert browser.texts("h1") == ["Budget exhausted"] and "n * 4" not in page["weak-spots"]
    project.completed(RIGHT)
    assert "Not measured" in show()["weak-spots"]


def test_a_revision_shows_its_chain_and_who_wrote_each_check(project, browser, show):
    once(project, built_calculator)
    project.manifest(
        "next.yaml", goal="Add triple(n).", parent="goal.yaml", files=["calculator.py"], suite="none"
    )
    triple = edit("calculator.py", "def triple(n):\n    return 3 * n")
    project.completed("assert triple(2) == 6\nassert triple(5) == 15", triple, file="next.yaml")
    page = show("next")
    assert browser.texts(".chain b") == ["goal", "next"]
    assert "from goal" in page["checks"] and ["triple(2) == 6", "model", "fail", "pass"] in check_rows(
        browser
    )
    assert "A model wrote every check" in page["verdict"]
    assert "follows this run" in show("goal")["revisions"]


def test_a_run_can_be_read_while_it_runs_and_after_it_is_cut_off(project, server, browser, show):
    asked, read = threading.Event(), threading.Event()
    server.respond = lambda body: (asked.set(), read.wait(60), RIGHT)[-1]
    with project.calculator(suite="none").start("build", "goal.yaml") as build:
        try:
            assert asked.wait(60)
            show()
            assert browser.texts("h1") == ["Running"]
        finally:
            build.kill()
            read.set()
    page = show()
    assert browser.texts("h1") == ["Paused"] and "Nothing has changed" in page["diff"]
    assert check_rows(browser)[0] == ["double(-3) == -6", "user", "fail", "not run"]


def test_a_run_that_stopped_before_its_checks_were_frozen(project, browser, show):
    assert project.calculator(setup=["echo '<b>broken</b>'; false"]).build().status == "failed"
    page = show()
    assert browser.texts("h1") == ["Failed"] and "<b>broken</b>" in page["verdict"]
    assert browser.texts(".node small")[:3] == ["done", "failed", "pending"]
    assert check_rows(browser)[0] == ["double(-3) == -6", "user", "not run", "not run"]


def test_the_verdict_says_when_the_result_no_longer_stands(project, tmp_path):
    project.write({"../shared/needed": "here"})
    project.calculator(suite="none", checks=[*SAYS_TWICE, {"run": f"cat {tmp_path}/shared/needed"}])
    project.completed(RIGHT, flags=["--mount", tmp_path / "shared"])
    (tmp_path / "shared" / "needed").unlink()
    result = project.hornet("verify", "--strength")
    assert result.code == 1 and "weak_spots" not in result.json
    page = project.read(project.calculator(goal="Something else.").hornet("report").json["report"])
    assert "Completed, but failing now" in page and "The manifest has changed" in page


def test_damaged_evidence_gets_no_page_and_loses_its_old_one(project):
    once(project, built_calculator)
    page = project.run_folder() / "report.html"
    assert project.run("report").out.strip() == str(page)
    record = project.run_folder() / "goal-acceptance.json"
    record.write_text(record.read_text().replace("== 14", "== 15"))
    result = project.hornet("report")
    assert result.code == 4 and "goal-acceptance.json" in result.reason
    assert not page.exists()
