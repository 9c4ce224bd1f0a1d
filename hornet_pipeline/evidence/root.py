"""The state folder, `.hornet/`: its runs, its store, and who may write to them."""

import os
import socket
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property, lru_cache
from pathlib import Path

from hornet_pipeline import durable
from hornet_pipeline.cancellation import Cancellation
from hornet_pipeline.display import some
from hornet_pipeline.errors import BadInput, HornetError, Paused
from hornet_pipeline.events import Note, Reporter
from hornet_pipeline.evidence.run import Run
from hornet_pipeline.source.git import ask_repository
from hornet_pipeline.source.history import History
from hornet_pipeline.source.snapshot import work_tree
from hornet_pipeline.source.store import Store
from hornet_pipeline.source.tree import Tree


class Busy(Paused):
    """Another process holds a lock."""


def _names(runs: list[Run]) -> str:
    return some([run.name for run in runs], 20)


def only_run(runs: list[Run], given: str | None) -> Run:
    """Of several, the newest is never guessed."""
    if len(runs) > 1:
        subject = f"{given} has" if given else "There are"
        raise BadInput(f"{subject} {len(runs)} runs. Name one: {_names(runs)}")
    return runs[0]


class Root:
    def __init__(self, path: Path, state: Path | None = None) -> None:
        self.path = path
        self.state = state or path / ".hornet"
        self.store = Store(self.state / "store")
        self.history = lru_cache(maxsize=8)(self._history)

    def require_own(self) -> None:
        """State names servers and holds programs, so a repository must not be able to bring its own."""
        if os.environ.get("HORNET_TRUST_STATE") == "1" or not (self.state.exists() and work_tree(self.path)):
            return
        tracked = ask_repository("ls-files", "--", ":(icase).hornet", cwd=self.path)
        if tracked and tracked.stdout:
            raise BadInput(
                f"git tracks files in {self.state}, so they may have come with a clone. Remove them "
                "(git rm -r .hornet), or set HORNET_TRUST_STATE=1 if you trust them as you would a script."
            )

    def tree(self, tree: str) -> Tree:
        return Tree(self.store, tree, tree)

    def locate(self, saved: str) -> Path:
        """A path as a Goal holds it."""
        return Path(os.path.normpath(self.path / saved))

    def run(self, name: str) -> Run:
        return Run(self.state / "runs" / name)

    def event_log(self, run: Run) -> Path:
        """Outside the run's folder, which holds only evidence."""
        return self.state / "events" / f"{run.name}.jsonl"

    def remembered_state(self, run: Run) -> Path:
        return self.state / "states" / f"{run.name}.json"

    def runs(self) -> list[Run]:
        return [run for folder in sorted(self.state.glob("runs/*")) if (run := Run(folder)).exists]

    @cached_property
    def dependents(self) -> dict[str, list[str]]:
        """For each run, its revisions and the runs that need it, as they were when this was first asked."""
        found: dict[str, list[str]] = {}
        for run in self.readable_runs():
            for name in run.checkpoint.prerequisites:
                found.setdefault(name, []).append(run.name)
        return found

    def descendants(self, run: Run, counts: Callable[[Run, Run], bool] | None = None) -> list[Run]:
        """The nearest first. `counts` gets a run and one that it starts from, and says whether to follow that link."""
        found = {run.name: run}
        queue = [run]
        for prerequisite in queue:
            for dependent in map(self.run, self.dependents.get(prerequisite.name, ())):
                if dependent.name not in found and (counts is None or counts(dependent, prerequisite)):
                    found[dependent.name] = dependent
                    queue.append(dependent)
        return queue[1:]

    def _history(self, source: str, since: str, until: str) -> History:
        return History(self.locate(source), since, until)

    def last_apply(self) -> int | None:
        """Changes whenever `apply` has written to the source."""
        with suppress(FileNotFoundError):
            return (self.state / "locks" / "applied").stat().st_mtime_ns
        return None

    def note_apply(self) -> None:
        (self.state / "locks" / "applied").touch()

    def readable_runs(self) -> list[Run]:
        """One run's damage is no reason to stop another."""
        found = []
        for run in self.runs():
            with suppress(HornetError):
                if run.checkpoint:
                    found.append(run)
        return found

    def find_all(self, given: str | None, as_path: Path | None = None) -> list[Run]:
        """RUN on a command line: a name, a folder, or a manifest, which may have several. Without it, all."""
        runs = self.runs()
        if not runs:
            raise BadInput(f"There is no run in {self.path}. Start one: hornet build goal.yaml")
        if found := [run for run in runs if given in (None, run.name) or run.folder == as_path]:
            return found
        if found := [
            run for run in self.readable_runs() if self.locate(run.checkpoint.goal.manifest) == as_path
        ]:
            return found
        raise BadInput(
            f"{given} is not a run, a run's folder, or a manifest that was built. The runs: {_names(runs)}"
        )

    @contextmanager
    def lock(self, name: str, wait: float = 0.3) -> Iterator[None]:
        """The system frees the lock when its holder dies. The short wait outlasts a `status` that looks at it."""
        from filelock import FileLock, Timeout

        if not (self.state / ".gitignore").exists():
            durable.write(self.state / ".gitignore", b"*\n")
        holder = self.state / "locks" / f"{name}.holder"
        holder.parent.mkdir(exist_ok=True)
        lock = FileLock(holder.with_name(f"{name}.lock"))
        try:
            lock.acquire(wait)
        except Timeout:
            raise self._busy(name) from None
        try:
            with suppress(OSError):  # a full disk must not keep `clean` out
                holder.write_text(f"process {os.getpid()} on {socket.gethostname()}")
            yield
        finally:
            if name.startswith("run-"):
                with suppress(OSError):
                    holder.unlink()
            lock.release()

    @contextmanager
    def turn(self, report: Reporter, cancellation: Cancellation) -> Iterator[None]:
        """For delivering results, or trying them together. It waits for as long as another caller does that."""
        has_waited = False
        with ExitStack() as held:
            while True:
                try:
                    held.enter_context(self.lock("apply"))
                    break
                except Busy:
                    if not has_waited:
                        report(
                            Note(
                                f"Waiting for {self._holder('apply')}, which is delivering or merging results."
                            )
                        )
                    has_waited = True
                    cancellation.check()
            yield

    @contextmanager
    def hold(self, run: Run) -> Iterator[None]:
        with self.lock(f"run-{run.name}"):
            with self.lock("store", wait=600):  # `clean` may be pruning it
                run.assume(None)
            yield

    @contextmanager
    def hold_all(self, runs: Iterable[Run]) -> Iterator[None]:
        """For a short while. A lock for each would take more open files than a process may have."""
        with self.lock("store", wait=600):  # every `hold` waits for this
            for run in runs:
                self.require_free(run)
                run.assume(None)
            yield

    def is_held(self, run: Run) -> bool:
        from filelock import FileLock, Timeout

        lock = self.state / "locks" / f"run-{run.name}.lock"
        if not lock.exists():
            return False
        try:
            with FileLock(lock, timeout=0):
                return False
        except Timeout:
            return True
        except OSError:
            return False

    def stop_request(self, run: Run) -> Path:
        """While this file exists, the run's holder is asked to pause. A run that is starting has no folder yet."""
        return self.state / "locks" / f"run-{run.name}.stop"

    def held_runs(self) -> list[Run]:
        """Also one that is being started, and has no folder yet."""
        locks = self.state.glob("locks/run-*.lock")
        return [run for lock in locks if self.is_held(run := self.run(lock.stem.removeprefix("run-")))]

    def running_runs(self) -> list[Run]:
        """Quicker than `held_runs` among many, and may miss one in its first instant: for showing only."""
        holders = self.state.glob("locks/run-*.holder")
        return [run for holder in holders if self.is_held(run := self.run(holder.stem.removeprefix("run-")))]

    def require_free(self, run: Run) -> None:
        if self.is_held(run):
            raise self._busy(f"run-{run.name}")

    def _busy(self, name: str) -> Busy:
        who = self._holder(name)
        return Busy(f"{name.removeprefix('run-')} is held by {who}. Wait for that to end, or stop it.")

    def _holder(self, name: str) -> str:
        with suppress(FileNotFoundError):
            if who := (self.state / "locks" / f"{name}.holder").read_text(errors="replace"):
                return who
        return "another process"
