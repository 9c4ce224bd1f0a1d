"""A project held in a dict, for tests of replies and edits."""

from fnmatch import fnmatchcase

from hornet_pipeline.coding.actions import Desk, Edit, Refusal
from hornet_pipeline.coding.edits import apply_edits
from hornet_pipeline.coding.replies import read_reply, reminder
from hornet_pipeline.model.exchange import Reply


def desk_of(files, *permitted, excerpted=()):
    """Without `permitted`, every file is. A glob permits files without offering them."""
    data = {path: text.encode() if isinstance(text, str) else text for path, text in files.items()}
    permitted = permitted or tuple(files)
    return Desk(
        read=data.get,
        permits=lambda path: any(fnmatchcase(path, pattern) for pattern in permitted),
        offered=tuple(pattern for pattern in permitted if "*" not in pattern),
        excerpted=frozenset(excerpted),
    )


def outcome(text, desk, protocol="text", finish="stop", calls=()):
    """The changed files, or the Refusal, which must also have words for the model."""
    result = read_reply(Reply(text, finish, tool_calls=calls), protocol, desk)
    if not isinstance(result, Refusal):
        assert result
        result = apply_edits([action for action in result if isinstance(action, Edit)], desk)
    if isinstance(result, Refusal):
        assert "could not be used" not in reminder(result, protocol)
    return result


def fenced(body, info="python"):
    return f"```{info}\n{body}```\n"
