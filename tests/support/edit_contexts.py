"""A project held in a dict, for tests of replies and edits."""

from fnmatch import fnmatchcase

from hornet_pipeline.edits.actions import Edit, EditContext
from hornet_pipeline.edits.changes import apply_edits
from hornet_pipeline.edits.replies import read_reply, reminder
from hornet_pipeline.errors import Refusal
from hornet_pipeline.manifest.intent import Intent
from hornet_pipeline.model.exchange import Reply
from support.intents import intent_of


def context_of(files, *permitted, excerpted=(), goal=""):
    """Without `permitted`, every file is. A glob permits files without offering them."""
    data = {path: text.encode() if isinstance(text, str) else text for path, text in files.items()}
    permitted = permitted or tuple(files)
    return EditContext(
        read=data.get,
        permits=lambda path: any(fnmatchcase(path, pattern) for pattern in permitted),
        offered=tuple(pattern for pattern in permitted if "*" not in pattern),
        is_excerpted=lambda path: path in excerpted,
        intent=intent_of(goal, files) if goal else Intent(),
    )


def outcome(text, context, protocol="text", finish="stop", calls=()):
    """The changed files, or the Refusal, which must also have words for the model."""
    result = read_reply(Reply(text, finish, tool_calls=calls), protocol, context)
    if not isinstance(result, Refusal):
        assert result
        result = apply_edits([action for action in result if isinstance(action, Edit)], context)
    if isinstance(result, Refusal):
        assert "could not be used" not in reminder(result, protocol)
    return result


def fenced(body, info="python"):
    return f"```{info}\n{body}```\n"
