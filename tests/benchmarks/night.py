"""A night of goals on ten files of a published package, with scripted replies: one build, and one `commit --all`.

PYTHONPATH=tests python -m benchmarks.night WORK [--goals 10 100] [--jobs N] [--moved]

With --moved, main then gets ten unrelated and two conflicting commits, and both commands run again. The commands run in
this process, so that the runs of the suite can be counted. It needs PyPI.
"""

import argparse
import os
import threading
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from benchmarks.environments import prepare, shell, users_environment
from benchmarks.trials import Trial, pip_install

import hornet_pipeline
from hornet_pipeline.engine import building
from hornet_pipeline.engine.batches.integrator import Integrator
from hornet_pipeline.workers.client import Worker
from support.night import Night, move_main
from support.project import Project
from support.repositories import repository
from support.scripted import ScriptedServer

FUNCY = Trial("PyPI", "funcy==2.0", pip_install("pytest whatever"), "python -m pytest -q tests")
FILES = ("calc", "colls", "debug", "flow", "funcs", "objects", "seqs", "strings", "tree", "types")


class Costs:
    """Runs of the suite and seconds, by what they are for."""

    def __init__(self):
        self.runs, self.seconds = Counter(), Counter()
        self._now = threading.local()
        run = Worker.run

        def counted(worker, tree, command, label):
            if FUNCY.suite in command.line:
                is_part = command.env.get("HORNET_SELECT", "[]") != "[]"
                self.runs[getattr(self._now, "purpose", "delivery"), "part" if is_part else "whole"] += 1
            return run(worker, tree, command, label)

        Worker.run = counted
        self._watch(Integrator, "_add", lambda *_: "fitting")
        self._watch(Integrator, "settle", lambda *_: "fitting")
        self._watch(building, "build", lambda request, _: "rebuilding" if request.found_needs else "building")

    def _watch(self, owner, name, purpose_of):
        function = getattr(owner, name)

        def watched(*arguments):
            self._now.purpose, started = purpose_of(*arguments), time.monotonic()
            try:
                return function(*arguments)
            finally:
                self.seconds[self._now.purpose] += time.monotonic() - started
                del self._now.purpose

        setattr(owner, name, watched)

    @contextmanager
    def of(self, label, totals):
        self.runs.clear()
        self.seconds.clear()
        started = time.monotonic()
        yield
        totals[label] = time.monotonic() - started
        parts = ", ".join(f"{purpose} {seconds:.0f} s" for purpose, seconds in self.seconds.items())
        print(f"  {label}: {totals[label]:.1f} s ({parts}). Runs of the suite: {dict(self.runs)}", flush=True)


def build_and_commit(project, night, costs, jobs, branch, due):
    """`due` is how many requests it may take."""
    api, totals = hornet_pipeline.Project(project.folder), {}
    project.server.requests.clear()
    with costs.of("build", totals):
        runs = api.build("goals", jobs=jobs).runs
    with costs.of("commit", totals):
        committed = api.commit_all(branch=branch)
    with costs.of("build again", {}):
        api.build("goals", jobs=jobs)
    clone = project.folder.with_name(branch)
    shell(f"git clone -q -b {branch} . {clone}", project.folder)
    suite = shell(FUNCY.suite, clone, os.environ).stdout.strip().splitlines()[-1]
    clean = sum(run.status == "completed" and not run.unproven for run in runs)
    requests = len(project.server.requests)
    print(
        f"  {clean} clean, {len(committed.commits)} commits, {requests} requests of {due}. At the tip: {suite}"
    )
    print(f"  {sum(bool(run.needs) for run in runs)} have needs. Left out: {committed.left_out}", flush=True)
    assert (len(committed.commits), requests) == (night.goals, due)
    return sum(totals.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", type=Path, metavar="WORK")
    parser.add_argument("--goals", type=int, nargs="+", default=[10, 100])
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--moved", action="store_true")
    options, costs, seconds = parser.parse_args(), Costs(), []
    work = options.work.absolute()
    work.mkdir(parents=True, exist_ok=True)
    for goals in options.goals:
        print(f"{goals} goals", flush=True)
        top, night = work / str(goals) / "project", Night([f"funcy/{name}.py" for name in FILES], goals)
        prepare(FUNCY, top, work)
        with ScriptedServer() as server:
            server.respond, project = night.reply, Project(top, server)
            repository(night.write(project, suite=FUNCY.suite))
            own = {name: value for name, value in project.env.items() if name.startswith("HORNET_")}
            os.environ.update(users_environment(top) | own)
            due = goals + len(night.clashing)
            seconds.append(build_and_commit(project, night, costs, options.jobs, "night", due))
            if options.moved:
                redone = move_main(project, night, conflicting=min(2, goals // 10))
                build_and_commit(project, night, costs, options.jobs, "later", len(redone))
    print(
        f"{options.goals[-1] / options.goals[0]:g} times the goals: {seconds[-1] / seconds[0]:.1f} times the time"
    )


if __name__ == "__main__":
    main()
