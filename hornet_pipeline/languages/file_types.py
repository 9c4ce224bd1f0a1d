"""File types, as the tags of fenced blocks and the endings of paths spell them."""

from pathlib import PurePosixPath

_SPELLINGS = (
    "py python python3 py3 pyi pyw",
    "md markdown mdx",
    "sh bash shell zsh console terminal cmd bat powershell ps1 shell-session",
    "js javascript mjs cjs jsx ts typescript tsx",
    "yaml yml",
    "json jsonc",
    "html htm xml svg",
    "c h cpp cc hpp c++",
    "ini cfg conf toml",
    "rs rust",
    "rb ruby",
    "makefile make mk",
    "dockerfile docker",
    *("css", "csv", "go", "java", "php", "rst", "sql"),
    "txt text plain plaintext",
)
_FILE_TYPES = {word: group.split()[0] for group in _SPELLINGS for word in group.split()}
_NEVER_FILES = ("output", "pycon", "log", "diff", "patch", "stdout", "traceback")


def file_type(word: str) -> str:
    """One name for a language, from a fence's tag or a path. Empty when unknown."""
    return _FILE_TYPES.get(word.lower().rpartition("/")[2].rpartition(".")[2], "")


def is_document(path: str) -> bool:
    name = PurePosixPath(path)
    if not name.suffix:
        return name.name.isupper()  # as README is
    return file_type(path) in ("md", "rst", "txt") or name.suffix == ".adoc"


def fits(tag: str, path: str) -> bool:
    """Whether a block with this language tag can be that file."""
    if tag in _NEVER_FILES:
        return path.endswith(f".{tag}")
    if not file_type(path):
        return file_type(tag) not in ("sh", "py") or "." not in path.rpartition("/")[2]
    return file_type(tag) in ("", "txt", file_type(path))
