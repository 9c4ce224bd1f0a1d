"""JavaScript that ends the process, as a program may and a module may not."""

import re

from hornet_pipeline.languages.base import ExitProbe

_EXIT = re.compile(r"^process\.exit\(0?\)", re.M)
# Functions are hoisted, so they may follow a program's last statement.
_STATEMENT = re.compile(r"^(?!(async +)?function\b)[A-Za-z_$]", re.M)
# It fails on purpose, after the import. Only code that forces the exit status can make it pass.
_IMPORT_AND_FAIL = "import(require('url').pathToFileURL(process.env.MODULE)).finally(() => process.exit(1))"


def exits_early(text: str) -> bool:
    """Whether the file exits before its own statements have run."""
    exit = _EXIT.search(text)
    return bool(exit and _STATEMENT.search(text, exit.end()))


def exit_probe(path: str, added: str) -> ExitProbe | None:
    if "exit" not in added.lower():
        return None
    remedy = "Exit only when it is the main program, as under `if (require.main === module)`"
    return ExitProbe(f'node -e "{_IMPORT_AND_FAIL}"', {"MODULE": path}, remedy)
