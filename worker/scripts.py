"""Making every command of a shell script count, and not only its last.

`set -e` is not enough: it overlooks a failure of `a && b` and of `! a`. So a test of the status goes between the
script's commands. The shell's own parser says where one ends, so quotes, heredocs and `if` stay whole.
"""

import re
import subprocess

_COMMENT_LINE = re.compile(r"^\s*#.*", re.M)
_READS_STATUS = re.compile(r"\s*[^;&|\n]*\$\?")
_EXITS_ON_SUCCESS = re.compile(r"&&\s*(\{[^}]*\s)?exit\b")
_STOP = 'hornet_status=$?; [ "$hornet_status" = 0 ] || exit "$hornet_status"; '
_NOTE = 'hornet_status=$?; [ "$hornet_status" = 0 ] || hornet_failed=$hornet_status; '


def strict(script: str, go_on: bool) -> str:
    """With `go_on` the commands after a failure still run, as a suite's later tests must."""
    if not re.search("[;\n]", script) or re.search(r"\bset \+e", script):
        return script
    if re.search(r"(^|[;&|{])\s*(exit|exec)\s", script, re.M):
        go_on = False  # the script might end before a failure was passed on
    between = _NOTE if go_on else _STOP
    result = pending = ""
    for command in _commands(script):
        is_compound = re.search("[;\n]", _code(command).rstrip(";"))
        is_lenient = "$?" in command or (go_on and not is_compound)
        result += pending + ("set +e; " if is_lenient else "set -e; ") + command
        pending = "" if _EXITS_ON_SUCCESS.search(command) else between
    if go_on:
        result += f'\n\n{_NOTE}exit "${{hornet_failed:-0}}"'
    return result


def _code(command: str) -> str:
    return _COMMENT_LINE.sub("", command).strip()


def _commands(script: str) -> list[str]:
    """The script in pieces. A command that reads `$?` stays with the one whose status it judges."""
    ends = [found.end() for found in re.finditer("[;\n]", script) if _ends_a_command(script[: found.end()])]
    commands: list[str] = []
    for start, end in zip([0, *ends], [*ends, len(script)], strict=True):
        piece = script[start:end]
        code = _code(piece)
        if commands and (not code or _READS_STATUS.match(code)):
            commands[-1] += piece
        else:
            commands.append(piece)
    return commands


def _ends_a_command(start: str) -> bool:
    """In a comment or a heredoc, or after a backslash, a stray `fi` would be no mistake."""
    return not _parses(start + "fi") and _parses(start)


def _parses(script: str) -> bool:
    """With -n the shell runs nothing."""
    shell = subprocess.run(["/bin/sh", "-n"], input=script.encode(), capture_output=True, env={})
    return shell.returncode == 0
