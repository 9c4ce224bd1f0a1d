"""Finding, before any request, that the worker lacks something which the checks need."""

from hornet_pipeline.checks.digest import missing_module, missing_program
from hornet_pipeline.coding.session import Session
from hornet_pipeline.errors import Failed
from hornet_pipeline.evidence.records import fingerprint
from hornet_pipeline.workers.toolchain import mount_advice


def what_is_missing(session: Session, output: str) -> str | None:
    goal = session.goal
    if program := missing_program(output):
        flags = mount_advice(program) if session.worker.site.local else None
        remedy = (
            f"To let the sandbox use yours, add: {flags}"
            if flags
            else "Install it there, or add it to `setup`."
        )
        return f"the worker has no {program}. {remedy}"
    module = missing_module(output, session.snapshot, goal.files)
    if module and not any(module in text for text in goal.wording):
        return (
            f"the module {module} is missing. Install it in the project's environment, "
            "name another interpreter with `python:`, or install it through `setup`."
        )
    return None


def ask_to_go_on(session: Session, about: str, problem: str) -> None:
    """Returns only if the user has said to continue."""
    text = f"{problem}\nMend that and build again. Or answer continue to go on all the same, or stop."
    key = f"{about}:{fingerprint(session.goal.suite, session.goal.wording)[:8]}"
    if session.run.questions.ask(key, text, ("continue", "stop")) == "stop":
        raise Failed(f"Stopped as you asked. {problem}\nMend that, then build again.")
