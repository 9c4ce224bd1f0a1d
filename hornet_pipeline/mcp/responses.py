"""What the tools return. The caller pays for each token, so empty fields are left out; concerns never are."""

from typing import NotRequired

from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from hornet_pipeline import AppliedAll, Committed, Result

MOST_RUNS = 30
_REASON_CHARS = 1200


class OpenQuestion(TypedDict):
    id: str
    text: str
    choices: NotRequired[list[str]]


class RunView(TypedDict):
    run: str
    status: str
    concerns: list[str]
    reason: NotRequired[str]
    changed: NotRequired[list[str]]
    removed: NotRequired[list[str]]
    questions: NotRequired[list[OpenQuestion]]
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
        view["reason"] = "Its manifest has changed since. Start it again."
    if paths := result.would_write or result.changed:
        view["changed"] = [valid(path) for path in paths]
    if result.removed:
        view["removed"] = [valid(name) for name in result.removed]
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
