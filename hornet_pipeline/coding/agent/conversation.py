"""An agent's request. Each extends the last, so that the server's cache holds it.

When one would not fit, old turns are folded until it is half as large: their results give way to
references. If that is not enough, the oldest are dropped. Only these steps change what was sent before.
"""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

from hornet_pipeline.checks.concerns.missing import describe
from hornet_pipeline.checks.permissions import answers_by_path
from hornet_pipeline.coding import notes
from hornet_pipeline.coding.agent.read_tools import top_level
from hornet_pipeline.coding.agent.turn import explain
from hornet_pipeline.coding.asking import Prompt
from hornet_pipeline.coding.attempts import Attempt, CallResult, ConversationState, PromptContext, best
from hornet_pipeline.coding.briefing import briefing
from hornet_pipeline.coding.guidance import guidance
from hornet_pipeline.coding.job import Job
from hornet_pipeline.coding.model_commands import clipped
from hornet_pipeline.coding.session import Session
from hornet_pipeline.concerns import SENT_BACK
from hornet_pipeline.model.exchange import Message, ToolCall
from hornet_pipeline.model.markup.text_calls import talks_on_after_a_call
from hornet_pipeline.rendering import render, shipped

_GUIDANCE_CHARS = 16_000
_MOST_NAMES = 40
_SHORT = 300
"""A text up to this long is not worth a reference."""


class Conversation:
    def __init__(self, session: Session, job: Job, parent: int | None, room: int) -> None:
        """`parent` is the last turn or, for a new conversation, the attempt whose source tree it starts from."""
        self.session, self.job = session, job
        self.parent, self.room = parent, room
        self.turns = job.attempt_tree.agent_turns()
        self.protocol = _protocol(session)
        self.base = job.tree_of(job.attempt(parent))
        self.states = {turn.id: _state_of(job, turn) for turn in self.turns}
        last = self.states[self.turns[-1].id] if self.turns else ConversationState(room)
        said = {paragraph for state in self.states.values() for paragraph in state.guidance}
        first_room = self.states[self.turns[0].id].room if self.turns else room
        # At one size, so that the same advice is always the same paragraph.
        paragraphs = guidance(session, job, min(_GUIDANCE_CHARS, first_room // 4))
        new = tuple(paragraph for paragraph in paragraphs if paragraph not in said)
        self.state = replace(last, room=room, guidance=new, hints=len(session.run.hints.taken()), task="")
        self.task = self._task()

    def request(self) -> Prompt:
        state, room = self.state, self.room
        prompt = self._prompt(state)
        if prompt.size <= room:
            return prompt
        ids = [turn.id for turn in self.turns]
        steps = [replace(state, folded=at) for at in ids[:-1] if at > state.folded]
        steps += [replace(state, folded=ids[-2], dropped=at) for at in ids[:-1] if at > state.dropped]
        for smaller in steps:
            prompt = self._prompt(smaller)
            if prompt.size <= room // 2:
                break
        if prompt.size > room and ids:  # the last turn alone is too large
            prompt = self._prompt(replace(state, folded=ids[-1], dropped=max([0, *ids[:-1]])))
        return prompt

    def _task(self) -> str:
        """The first message is kept as it was sent, unless the room has shrunk too far for it."""
        for state in reversed(self.states.values()):
            if state.task and len(state.task) <= self.room // 2:
                return state.task
        self.state = replace(self.state, task=self._new_task(self.room // 3))
        return self.state.task

    def _new_task(self, room: int) -> str:
        """About `room` characters, or more if the goal's own words need them."""
        session, assignment, tree = self.session, self.job.assignment, self.base
        goal, criteria = assignment.goal, assignment.criteria
        tried, suite = best(self.job.attempts), criteria.tests.baseline.suite
        failures = [*assignment.inherited, *(tried.failures[:1] if tried else ())]
        checks = []
        for check in criteria.checks:  # what the model wrote stays hidden until it fails
            is_in_goal_text = check.in_goal and check.kind == "example" and not check.amended
            if not check.is_hidden and not check.inherited_from and not is_in_goal_text:
                checks.append(check.label[:300])
        facts = {
            "goal": goal.text,
            "task": assignment.own_task,
            "checks": checks[:_MOST_NAMES],
            "suite": suite and suite.command,
            "files": [name for name in assignment.patterns if name != "**"][:_MOST_NAMES],
            "can_widen": assignment.scope.can_widen,
            "barred": assignment.scope.barred,
            "is_open": answers_by_path(session.run),
            "reads": (*goal.reads, *assignment.cell.reads)[:_MOST_NAMES],
            "deliverables": [describe(each) for each in criteria.deliverables if criteria.final],
            "answers": notes.answers(session),
            "top": top_level(list(tree.paths))[:_MOST_NAMES],
            "changed": tree.changed_from(session.snapshot)[:_MOST_NAMES],
            "has_tried": tried is not None,
            "failures": [clipped(finding.detail, room // 8) for finding in failures],
        }
        left = room - len(render("prompts/agent/task.j2", **facts, briefing=""))
        # It shows the starting tree, which earlier work may have outdated.
        shown = briefing(session, self.job, left) if tree == assignment.start else ""
        return render("prompts/agent/task.j2", **facts, briefing=shown)

    def _prompt(self, state: ConversationState) -> Prompt:
        functions = [tool["function"] for tool in _tools()]
        system = render("prompts/agent/system.j2", protocol=self.protocol, tools=functions)
        messages = [Message("system", system), Message("user", self.task)]
        dropped = [turn for turn in self.turns if turn.id <= state.dropped]
        if dropped:
            messages.append(Message("user", self._summary(dropped)))
        for turn in self.turns[len(dropped) :]:
            messages += [Message("user", paragraph) for paragraph in self.states[turn.id].guidance]
            messages += self._messages(turn, is_folded=turn.id <= state.folded)
        messages += [Message("user", paragraph) for paragraph in state.guidance]
        return Prompt(
            tuple(_joined(messages)),
            schema=_schema() if self.protocol == "json" else None,
            tools=_tools() if self.protocol == "native" else (),
            context=PromptContext(self.base.id, self.protocol, self.parent, (), (), state),
            enough=talks_on_after_a_call if self.protocol == "native" else None,
        )

    def _summary(self, dropped: list[Attempt]) -> str:
        """What the user has said is never dropped."""
        calls = [call for turn in dropped for call in turn.outcome.calls]
        return render(
            "prompts/agent/dropped.j2",
            last=dropped[-1].id,
            changed=self.job.start.at(dropped[-1].outcome.tree).changed_from(self.job.start),
            guidance=[paragraph for turn in dropped for paragraph in self.states[turn.id].guidance],
            answers=[call for call in calls if call.tool == "ask"],
        )

    def _messages(self, turn: Attempt, is_folded: bool) -> Iterator[Message]:
        outcome, reply = turn.outcome, self.job.exchange(turn.outcome.origin).reply
        if outcome.kind == "thought":
            return
        if outcome.refusal:
            yield Message("assistant", clipped(reply.text, _SHORT) or "...")
            yield Message("user", explain(outcome.refusal, self.protocol))
            return
        if is_folded:
            yield Message("assistant", clipped(reply.text, _SHORT), tuple(map(_shortened, reply.tool_calls)))
        else:
            yield Message("assistant", reply.text, reply.tool_calls, reasoning=reply.reasoning)
        repeats = self.job.attempt_tree.repeats_until(turn)
        for call in outcome.calls:
            text = render(
                "prompts/agent/call.j2",
                call=call,
                result=self._result(turn, call, is_folded),
                is_labelled=not reply.tool_calls,
                is_repeated=repeats > 0 and call is outcome.calls[-1],
            )
            yield Message("tool" if reply.tool_calls else "user", text, tool_call_id=call.call_id)

    def _result(self, turn: Attempt, call: CallResult, is_folded: bool) -> str:
        text = call.result
        if not text and turn.verdict:
            text = render(
                "prompts/agent/verdict.j2",
                failures=turn.failures,
                concerns=[concern for concern in turn.concerns if concern.kind in SENT_BACK],
                is_repeat=turn.outcome.kind == "duplicate",
                formatted=turn.outcome.formatted,
            )
            text = clipped(text, self.states[turn.id].room // 5)
        if is_folded and len(text) > _SHORT and call.tool != "ask":
            return render("prompts/agent/result.j2", case="folded", attempt=turn.id)
        return text


def _protocol(session: Session) -> str:
    """Unless the user has chosen, a model that calls tools is given them."""
    settings = session.settings
    if settings.chosen.protocol is None and session.profile().can.calls_tools:
        return "native"
    return settings.protocol


@cache
def _tools() -> tuple[dict[str, Any], ...]:
    return tuple(json.loads((shipped("templates") / "protocols" / "agent-tools.json").read_bytes()))


def _schema() -> dict[str, Any]:
    """For the json protocol: the same tools, as a list of actions."""
    forms = []
    for function in (tool["function"] for tool in _tools()):
        parameters = function["parameters"]
        properties = {"action": {"enum": [function["name"]]}} | parameters["properties"]
        forms.append(_object(properties, ["action", *parameters["required"]]))
    return _object({"actions": {"type": "array", "minItems": 1, "items": {"anyOf": forms}}}, ["actions"])


def _object(properties: dict[str, Any], required: list[str]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def _state_of(job: Job, turn: Attempt) -> ConversationState:
    state = job.context_of(turn.outcome.reply).conversation
    assert state
    return state


def _shortened(call: ToolCall) -> ToolCall:
    """Still valid JSON, since servers parse the calls that they are sent."""
    if len(call.arguments) <= _SHORT:
        return call
    try:
        arguments: dict[str, Any] = dict(json.loads(call.arguments, strict=False))
    except (ValueError, TypeError, RecursionError):
        arguments = {}
    brief = {name: clipped(str(value), _SHORT // 3) for name, value in arguments.items()}
    return replace(call, arguments=json.dumps(brief))


def _joined(messages: list[Message]) -> list[Message]:
    """Many chat templates refuse two user messages in a row."""
    joined: list[Message] = []
    for message in messages:
        if joined and message.role == joined[-1].role == "user":
            joined[-1] = Message("user", f"{joined[-1].content}\n\n{message.content}")
        else:
            joined.append(message)
    return joined
