"""The MCP tools, on the official SDK. Their docstrings are what the caller reads, so they are short.

None takes a root, a server, a mount, a network or a choice about git hooks: those are the user's to give.
"""

import asyncio
import inspect
import json
import time
from collections.abc import Callable, Coroutine
from functools import partial
from pathlib import Path
from typing import Annotated, Any, NotRequired, cast

import anyio
from anyio.to_thread import run_sync
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent, ToolAnnotations
from pydantic import Field
from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from hornet_pipeline import AppliedAll, BadInput, Committed, HornetError, Job, Project, Result, __version__
from hornet_pipeline.events import Event, Progress

CALL_SECONDS = 50.0
"""Many clients give up on a call after 60."""
WAIT_SECONDS = 45.0
_KEPT_SECONDS = 120
"""How long the result of a slow call waits to be fetched."""
_PATCH_CHARS = 20_000
_READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
_WORKS = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)
_WRITES = ToolAnnotations(read_only_hint=False, destructive_hint=True, open_world_hint=False)
_TOOLS = {
    "start_goal": _WORKS,
    "fix_failing_tests": _WORKS,
    "wait": _READS,
    "status": _READS,
    "diff": _READS,
    "answer": _WORKS,
    "hint": _WORKS,
    "stop": _WORKS,
    "resume": _WORKS,
    "apply": _WRITES,
    "apply_all": _WRITES,
    "commit_all": _WORKS,
}
_INSTRUCTIONS = (
    "Hornet has a slow local model work on a coding goal until its checks pass. "
    "Only `apply` and `apply_all` change source files. Read the concerns and the diff first."
)
MOST_RUNS = 30
_REASON_CHARS = 1200


# What the tools return. The caller pays for each token, so empty fields are left out; concerns never are.


class OpenQuestion(TypedDict):
    id: str
    text: str
    choices: NotRequired[list[str]]


class AlsoChanged(TypedDict):
    call: str
    before: str
    after: str


class RunView(TypedDict):
    run: str
    status: str
    concerns: list[str]
    reason: NotRequired[str]
    changed: NotRequired[list[str]]
    removed: NotRequired[list[str]]
    also_changes: NotRequired[list[AlsoChanged]]
    not_compared: NotRequired[list[str]]
    questions: NotRequired[list[OpenQuestion]]
    needs: NotRequired[list[str]]
    applied: NotRequired[bool]


class Runs(TypedDict):
    runs: list[RunView]
    note: NotRequired[str]


class Patch(RunView):
    patch: str
    next_offset: NotRequired[int]


class Delivered(TypedDict):
    status: str
    delivered: list[str]
    left_out: dict[str, str]
    concerns: list[str]


def delivered(names: list[str], result: AppliedAll | Committed) -> Delivered:
    return {
        "status": result.status,
        "delivered": names,
        "left_out": {each.name: shortened(each.reason) for each in result.left_out},
        "concerns": [valid(concern.text) for concern in result.concerns],
    }


def running(name: str) -> RunView:
    return {"run": name, "status": "running", "concerns": []}


def view_of(result: Result) -> RunView:
    if result.is_being_built:
        return running(result.name)
    concerns = [valid(concern.text) for concern in result.concerns]
    view: RunView = {"run": result.name, "status": result.status, "concerns": concerns}
    if result.reason and result.status != "completed":
        view["reason"] = shortened(result.reason)
    if result.outdated:
        view["reason"] = "Its manifest, or a goal that it needs, has changed since. Start it again."
    if paths := result.would_write or result.changed:
        view["changed"] = [valid(path) for path in paths]
    if result.behaviour and result.behaviour.differences:
        view["also_changes"] = [
            {"call": valid(each.call), "before": valid(each.before), "after": valid(each.after)}
            for each in result.behaviour.differences
        ]
    if result.behaviour and result.behaviour.not_compared:
        view["not_compared"] = [valid(path) for path in result.behaviour.not_compared]
    if result.removed:
        view["removed"] = [valid(name) for name in result.removed]
    if result.needs:
        view["needs"] = result.needs
    if result.applied:
        view["applied"] = True
    for question in result.open_questions:
        asked: OpenQuestion = {"id": question.id, "text": valid(question.text)}
        if question.choices:
            asked["choices"] = question.choices
        view.setdefault("questions", []).append(asked)
    return view


def listed(views: list[RunView]) -> Runs:
    """Of many, those that need the caller come first."""
    if len(views) <= MOST_RUNS:
        return {"runs": views}
    ordered = sorted(
        views, key=lambda view: ("questions" not in view, not view["concerns"], "applied" in view)
    )
    rest = ordered[MOST_RUNS:]
    doubtful = sum(bool(view["concerns"]) for view in rest)
    return {
        "runs": ordered[:MOST_RUNS],
        "note": f"{len(rest)} more runs, {doubtful} with concerns. Name one.",
    }


def shortened(text: str) -> str:
    """The way on comes last in a reason, so the middle gives way."""
    if len(text) > _REASON_CHARS:
        text = f"{text[: _REASON_CHARS // 2]}\n...\n{text[-_REASON_CHARS // 2 :]}"
    return valid(text)


def valid(text: str) -> str:
    """Bytes that are not text cannot travel as JSON."""
    return text.encode(errors="replace").decode()


class Tools:
    def __init__(self, project: Project) -> None:
        self._project = project
        self.progress: Progress | None = None
        """Of the delivery that is under way."""

    def _follow(self, event: Event) -> None:
        if isinstance(event, Progress):
            self.progress = event if event.done < event.total else None

    def start_goal(
        self,
        goal: str | None = None,
        files: list[str] | None = None,
        checks: list[dict[str, Any]] | None = None,
        manifest: str | None = None,
    ) -> Runs:
        """Have the local model work on a goal, on a copy of the project. Returns at once; then call `wait`.
        Give `goal` in plain words, best with the `files` that may change and `checks`, each one of
        {"test": "tests/test_a.py"}, {"run": "COMMAND"} or {"example": "f(2) == 4"}. Or give a `manifest` file."""
        background = self._project.background
        if manifest is not None and goal is None and not files and not checks:
            job = background.build(self._inside(manifest))
        elif goal is not None and manifest is None:
            paths = [str(self._inside(file)) for file in files or ()]
            job = background.autowork(goal, files=paths, checks=checks or ())
        else:
            raise BadInput("Give either `goal`, with any `files` and `checks`, or `manifest` alone.")
        return _started(job)

    def fix_failing_tests(self, tests: list[str] | None = None) -> Runs:
        """Run the suite and work on what fails, or on the named `tests`. Returns at once; then call `wait`."""
        for test in tests or ():
            self._inside(test.partition("::")[0])
        return _started(self._project.background.fix(*tests or ()))

    async def wait(self, run: str, seconds: Annotated[float, Field(ge=0)] = WAIT_SECONDS) -> Runs:
        """Wait until `run` is no longer running, for at most `seconds` and never over 45, and give its status."""
        deadline = time.monotonic() + min(seconds, WAIT_SECONDS)
        while True:
            found = await run_sync(self.status, run)
            left = deadline - time.monotonic()
            if left <= 0 or all(view["status"] != "running" for view in found["runs"]):
                return found
            await anyio.sleep(min(left, 0.5))

    def status(self, run: str | None = None) -> Runs:
        """Where `run` stands, or all runs. `completed`: its checks pass. `concerns`: reasons to doubt it."""
        jobs = self._project.background.jobs()
        if run is None:
            return self._all_runs([job for job in jobs if job.is_running])
        own = [job for job in jobs if run == job.id or run in job.runs]
        if own and own[-1].id == run:
            return _of_job(own[-1])
        ended = own[-1].wait(0) if own else None
        if own and not ended and own[-1].runs == (run,):
            return {"runs": [running(run)]}
        if run not in self._project.names() and (own or run in self._project.activity()):
            return _of_job(own[-1]) if ended else {"runs": [running(run)]}
        found: Runs = {"runs": [view_of(self._project.status(self._known(run)))]}
        if ended and not ended.name and not ended.runs and found["runs"][0]["status"] != "completed":
            found["note"] = f"Its last start failed: {shortened(ended.reason or '')}"
        return found

    def _all_runs(self, jobs: list[Job]) -> Runs:
        found = {result.name: view_of(result) for result in self._project.runs()}
        for job in jobs:
            found[_handle(job)] = running(_handle(job))
        return listed(list(found.values()))

    def diff(self, run: str, offset: Annotated[int, Field(ge=0)] = 0) -> Patch:
        """The run's patch; if it is not completed, its best attempt. A long one goes on at `next_offset`."""
        result = self._project.diff(self._known(run))
        end = offset + _PATCH_CHARS
        view = view_of(self._project.status(run))
        patch = cast(Patch, {**view, "patch": valid(result.patch[offset:end])})
        if end < len(result.patch):
            patch["next_offset"] = end
        return patch

    def answer(self, run: str, question: str, text: str) -> RunView:
        """Answer the question with that id. The run goes on."""
        return self._go_on(self._project.answer(self._known(run), question, text))

    def hint(self, run: str, text: str) -> RunView:
        """Advise the model on a run that is not completed. It goes on, with a new budget."""
        return self._go_on(self._project.hint(self._known(run), text))

    def _go_on(self, result: Result) -> RunView:
        if result.open_questions:
            return view_of(result)
        if not result.running:
            self._project.background.resume(result.name)
        return running(result.name)

    def stop(self, run: str) -> RunView:
        """Pause a running goal. No work is lost."""
        for job in self._project.background.jobs():
            # One that has only just been started does not hold its run yet.
            while job.runs == (run,) and run not in self._project.activity() and job.wait(0.1) is None:
                pass
        if run not in self._project.activity():
            self._known(run)
        return view_of(self._project.stop(run))

    def resume(self, run: str) -> RunView:
        """Go on with a paused run."""
        self._project.background.resume(self._known(run))
        return running(run)

    def apply(self, run: str) -> RunView:
        """Write a completed run's patch into the project's files."""
        return view_of(self._project.apply(self._known(run)))

    def apply_all(self, with_concerns: bool = False) -> Delivered:
        """Write all completed runs that go together. Those with concerns are left out, unless `with_concerns`."""
        result = self._project.apply_all(with_concerns=with_concerns, on_event=self._follow)
        return delivered(result.runs_written, result)

    def commit_all(self, branch: str, with_concerns: bool = False) -> Delivered:
        """As `apply_all`, but as one git commit for each on `branch`. The project's files stay as they are."""
        result = self._project.commit_all(branch=branch, with_concerns=with_concerns, on_event=self._follow)
        return delivered(
            [name for commit in result.commits for name in (commit.name, *commit.folded)], result
        )

    def _known(self, run: str) -> str:
        names = self._project.names()
        if run not in names:
            raise BadInput(f"There is no run {run}. The runs: {', '.join(names[:MOST_RUNS]) or 'none'}")
        return run

    def _inside(self, given: str) -> Path:
        root = self._project.root
        if "\0" in given or not (root / given).resolve().is_relative_to(root):
            raise BadInput(f"{given} lies outside the project, {root}. Give a path inside it.")
        return root / given


def _handle(job: Job) -> str:
    """What the caller waits for: the run, or the job if it has several or does not know them yet."""
    return job.runs[0] if len(job.runs) == 1 else job.id


def _started(job: Job) -> Runs:
    return {"runs": [running(_handle(job))]}


def _of_job(job: Job) -> Runs:
    result = job.wait(0)
    if result is None:
        return _started(job)
    if result.runs or result.name:
        return listed([view_of(each) for each in result.runs or [result]])
    if result.status == "completed":
        return {"runs": [], "note": "There was nothing to do."}
    return {"runs": [view_of(result) | {"run": _handle(job)}]}


class _SlowCalls:
    """A call that takes too long goes on without its caller, who gets the result by repeating it."""

    def __init__(self, tools: Tools) -> None:
        self._tools = tools
        self._left: dict[str, asyncio.Task[Any]] = {}

    async def result(
        self, name: str, arguments: dict[str, Any], start: Callable[[], Coroutine[Any, Any, Any]]
    ) -> Any:
        key = json.dumps([name, arguments], sort_keys=True)
        task = self._left.pop(key, None) or asyncio.create_task(start())
        try:
            await asyncio.wait([task], timeout=CALL_SECONDS)
        finally:  # a client may also give up sooner
            if not task.done():
                self._left[key] = task
                task.add_done_callback(
                    lambda _: task.get_loop().call_later(_KEPT_SECONDS, self._forget, key, task)
                )
        if not task.done():
            progress = self._tools.progress if name in ("apply_all", "commit_all") else None
            so_far = f" ({progress.label}: {progress.done} of {progress.total})" if progress else ""
            raise ToolError(
                f"{name} is still at work{so_far}. Call it again, with the same arguments, for its result."
            )
        return task.result()

    def _forget(self, key: str, task: asyncio.Task[Any]) -> None:
        if self._left.get(key) is task:
            del self._left[key]


class _Server(MCPServer[None]):
    def __init__(self, tools: Tools) -> None:
        super().__init__("hornet", instructions=_INSTRUCTIONS, version=__version__, log_level="WARNING")
        self._slow_calls = _SlowCalls(tools)

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        """The SDK would drop an unknown argument in silence, hide Hornet's errors, and indent each result."""
        if name in _TOOLS:
            known = list(inspect.signature(getattr(Tools, name)).parameters)[1:]
            unknown = [key for key in arguments if key not in known]
            if unknown:
                raise ToolError(f"{name} has no argument {unknown[0]}. It takes: {', '.join(known)}")
        try:
            start = partial(super().call_tool, name, arguments, context)
            result = await self._slow_calls.result(name, arguments, start)
        except ToolError as error:
            if isinstance(error.__cause__, HornetError):
                raise ToolError(shortened(str(error.__cause__))) from None
            raise
        if isinstance(result, CallToolResult) and result.structured_content:
            text = json.dumps(result.structured_content, ensure_ascii=False, separators=(",", ":"))
            result.content = [TextContent(type="text", text=text)]
        return result


def server_for(project: Project) -> MCPServer[None]:
    tools = Tools(project)
    server = _Server(tools)
    for name, annotations in _TOOLS.items():
        function = getattr(tools, name)
        server.add_tool(function, description=" ".join(function.__doc__.split()), annotations=annotations)
    return server
