"""Whole stories, from build to apply or commit, under SIGKILLs at seeded random moments."""

import random
import shutil
from collections import Counter
from dataclasses import dataclass, field

from support.agent import FINISH, call, change, shop, together
from support.forked import KILLED, ForkedProject, scaling
from support.night import Night
from support.repositories import repository
from support.scripted import ScriptedServer

FAULTS = (
    "corrupt runs",
    "saved replies requested again",
    "finished steps repeated",
    "stray processes",
    "partial changes to the user's files",
    "different results",
)
SUITE = """
import unittest, scale

class Zero(unittest.TestCase):
    def test(self):
        assert scale.a(0) == 0
"""
MOST_KILLS_A_BUILD = 14
LONGEST_LIFE = 3
"""Seconds, at first."""
JOURNAL = ".hornet/applying.json"


def _prepare(project, remark, suite="python -m unittest"):
    cells = [scaling("a", 2), scaling("b", 3), scaling("d", 5, "more/extra.py")]
    cells[1]["task"] += remark
    cells[2]["checks"] = [{"run": "python -c 'from more.extra import d; assert d(2) == 10'"}]
    project.write({"test_scale.py": SUITE})
    project.three_cells(cells=cells, files=["scale.py", "more/extra.py"], suite=suite).commit()


def repair(project):
    """Three cells, one of which needs a repair; then apply, undo, and apply again."""
    _prepare(project, " Stumble.")
    yield ("build", "goal.yaml"), 0
    yield ("apply",), 0
    yield ("apply", "--undo"), 0
    yield ("apply",), 0


def question(project, **keys):
    """The middle cell asks; the user answers, and edits the file before the apply, which must merge."""
    _prepare(project, " Ask first.", **keys)
    yield ("build", "goal.yaml"), 3
    yield ("answer", "goal", "q-1", "--text", "whole numbers"), 0
    yield ("resume",), 0
    project.replace("scale.py", "UNIT = 1", "UNIT = 1  # metres")
    yield ("apply",), 0


def agent(project):
    """One conversation with edits, a command that must take effect once, a failed finish and a review."""
    shop(project, files=None, model={"protocol": "native"}).commit()
    script = [
        call("search", pattern="RATE"),
        together(
            change("net + RATE", "net * RATE"), call("run", command="sleep 0.1; echo Mended. >> README.md")
        ),
        FINISH,
        change("net * RATE", "net + net * RATE // 100"),
        call("ask", question="Round down?"),
        FINISH,
    ]

    def respond(body):
        turns = sum(message["role"] == "assistant" for message in body["messages"])
        return script[turns] if "tools" in body else "OK"

    project.server.respond = respond
    yield ("build", "goal.yaml"), 3
    yield ("answer", "goal", "q-1", "--text", "yes"), 0
    yield ("resume",), 0
    yield ("apply",), 0


def night(project, goals=10):
    """Goals that clash and need each other; then their commits."""
    script = Night(["scale.py"], goals)
    project.write({"scale.py": '"""Products."""\n', "tests/__init__.py": ""})
    repository(script.write(project, suite="python -m pytest -q"))
    project.server.respond = script.reply
    yield ("build", "goals"), 0
    yield ("commit", "--all", "--branch", "night"), 0


STORIES = (repair, question, agent, night)


@dataclass
class Tally:
    stories: int = 0
    kills: Counter = field(default_factory=Counter)
    """By command. Only kills that ended a live process count."""
    left_at: Counter = field(default_factory=Counter)
    faults: dict = field(default_factory=lambda: {name: [] for name in FAULTS})


@dataclass
class Undisturbed:
    seconds: list
    files: list
    results: object
    replies: int
    withdrawn: int


def _work_files(project):
    return {name: content for name, content in project.files().items() if not name.startswith(".git/")}


def _results(project):
    """Each run's patch, and each commit's tree and message."""
    patches = {run.name: project.patch(run.name) for run in project.folder.glob(".hornet/runs/*")}
    return patches, project.git("log", "--all", "--topo-order", "--format=%T %B")


def _withdrawn(project):
    """The receipts of steps that have run again."""
    return list(project.folder.glob(".hornet/runs/*/superseded/receipts/*"))


def _records(project):
    return set(project.folder.glob(".hornet/runs/**/*.json"))


def _users_files(project):
    """With .git, less what a commit adds there."""
    added = (".git/objects/", ".git/refs/heads/night", ".git/logs/refs/heads/night")
    return {name: content for name, content in project.files().items() if not name.startswith(added)}


def _rehearse(story, project):
    seconds, files = [], []
    for command, code in story(project):
        result = project.hornet(*command)
        assert result.code == code, result.out + result.err
        seconds.append(result.seconds)
        files.append(_work_files(project))
    return Undisturbed(
        seconds, files, _results(project), len(project.saved_requests()), len(_withdrawn(project))
    )


class _Round:
    def __init__(self, project, chance, tally, wanted, kills_a_build=MOST_KILLS_A_BUILD):
        self.project, self.chance, self.tally, self.wanted = project, chance, tally, wanted
        self.kills_a_build = kills_a_build

    def expect(self, holds, fault, detail):
        if not holds:
            self.tally.faults[fault].append(f"{self.project.folder}: {detail}")

    def play(self, story, usual):
        project = self.project
        for index, (command, code) in enumerate(story(project)):
            before = _users_files(project)
            after = {name: data for name, data in before.items() if name.startswith(".git/")} | usual.files[
                index
            ]
            result = self.see_through(command, usual.seconds[index], before, after)
            self.expect(result is None or result.code == code, "corrupt runs", result)
            self.expect(_users_files(project) == after, "partial changes to the user's files", command)
        for run in project.folder.glob(".hornet/runs/*"):
            verified = project.hornet("verify", run.name)
            self.expect(verified.code == 0, "corrupt runs", verified)
            if verified.code:
                return
        self.expect(_results(project) == usual.results, "different results", "the patches or the commits")
        self.expect(len(project.saved_requests()) == usual.replies, "different results", "the replies")
        withdrawn = _withdrawn(project)
        self.expect(len(withdrawn) == usual.withdrawn, "finished steps repeated", withdrawn)

    def see_through(self, command, seconds, before, after):
        """The command's result; None for an undo that the next command finished."""
        project, tally, builds = self.project, self.tally, command[0] in ("build", "resume")
        # A build keeps its progress, so short lives spread the kills over all of it.
        span, lives = (seconds / 2.5, self.kills_a_build) if builds else (seconds, 2)
        span = min(span, LONGEST_LIFE) if builds else span
        for _ in range(lives):
            if tally.kills.total() == self.wanted:
                break
            moment = {"kill_after": self.chance.uniform(0, span)}
            # The writing is a small part of an apply, so half the kills are aimed at it.
            if command[0] == "apply" and self.chance.random() < 0.5:
                moment = {"kill_after": self.chance.uniform(0, 0.03), "once_there": JOURNAL}
            records = _records(project)
            result = self.watched(command, moment)
            if result.code != KILLED:
                return result
            tally.kills["apply --undo" if "--undo" in command else command[0]] += 1
            if builds and records == _records(project):
                span *= 1.3  # the machine may be busier than when the command was timed
            has_run = self.inspect(builds, (before, after))
            if "--undo" in command and _users_files(project) == after:
                return None
            if has_run and builds and self.chance.random() < 0.5:
                command = ("resume",)
        return self.watched(command, {})

    def inspect(self, builds, allowed):
        """What a kill has left. Returns whether there is a single run to resume."""
        project, partial = self.project, "partial changes to the user's files"
        checkpoints = list(project.folder.glob(".hornet/runs/*/recipe-checkpoint.json"))
        phase = "no run yet"
        if checkpoints:
            latest = project.record(max(checkpoints, key=lambda path: path.stat().st_mtime_ns))
            phase = "after a result" if latest["completion"] else latest["phase"].partition(":")[0]
        if (project.folder / JOURNAL).exists():
            self.tally.left_at["journal open"] += 1
        else:
            self.tally.left_at[phase if builds else "rest of apply, commit or answer"] += 1
            self.expect(_users_files(project) in allowed, partial, "with no journal")
        if checkpoints:
            validated = project.hornet("report", "--markdown")
            self.expect(validated.code == 0, "corrupt runs", validated)
        self.expect(_users_files(project) in allowed, partial, "after the next command")
        return (project.run_folder() / "recipe-checkpoint.json").exists()

    def watched(self, command, moment):
        project = self.project
        saved = {
            (request["seed"], request["messages"][-1]["content"]) for request in project.saved_requests()
        }
        known = len(project.server.requests)
        result = project.hornet(*command, **moment)
        sent = {(body["seed"], body["messages"][-1]["content"]) for body in project.server.requests[known:]}
        self.expect(not saved & sent, "saved replies requested again", saved & sent)
        self.expect(not result.strays, "stray processes", command)
        return result


def torment(folder, forker, kills, seed, stories=STORIES, progress=lambda tally: None):
    """The folder of a story that showed a fault is kept."""
    tally, chance, usual = Tally(), random.Random(seed), {}
    with ScriptedServer() as server:
        while tally.kills.total() < kills:
            story = stories[tally.stories % len(stories)]
            if story not in usual:
                usual[story] = _rehearse(story, ForkedProject(folder / story.__name__, server, forker))
            project = ForkedProject(folder / f"story-{tally.stories}", server, forker)
            _Round(project, chance, tally, kills).play(story, usual[story])
            tally.stories += 1
            if not any(tally.faults.values()):
                shutil.rmtree(project.folder)
            progress(tally)
    return tally


def torment_once(folder, forker, story, seed, env, kills_a_build=2):
    """One story, with a few kills for each of its commands."""
    tally = Tally()
    with ScriptedServer() as server:
        usual, project = (ForkedProject(folder / name, server, forker) for name in ("usual", "killed"))
        usual.env |= env
        project.env |= env
        _Round(project, random.Random(seed), tally, None, kills_a_build).play(story, _rehearse(story, usual))
    return tally
