"""Whether a block is a diff to apply or a file's own text, and which files the diff is for."""

import re
from collections.abc import Sequence
from dataclasses import replace

from hornet_pipeline.edits.actions import EditContext, Patch
from hornet_pipeline.edits.hunks import matches
from hornet_pipeline.edits.leaked_syntax import holds_diffs
from hornet_pipeline.edits.protocols import diffs, fences
from hornet_pipeline.edits.reply_paths import allowed, is_inside, known, meant, permitted, tidy
from hornet_pipeline.errors import Refused
from hornet_pipeline.languages.file_types import file_type, is_document
from hornet_pipeline.source.text import split_lines

DIFF_TAGS = ("diff", "patch", "udiff", "apply_patch", "git")

_BACKUP = re.compile(r"[._-](?:orig|original|old|new|bak|fixed|modified|updated)\b")


def patches_in(
    lines: Sequence[str], tag: str, label: str | None, likely: Sequence[str], context: EditContext
) -> list[Patch]:
    """Empty for a block that is no diff. `label` is the block's own path, `likely` the files without one."""
    if lines and (named := known(tidy(lines[0].removeprefix("//")), context)) and lines[0][0] not in " +-":
        is_content = label and lines[0] in split_lines(context.text(label))
        if not is_content:
            label, lines = label or named, lines[1:]
    if not diffs.is_diff(lines):
        return _headerless(lines, tag, label, likely, context)
    # A script may apply a patch, and a patch file is one.
    if label and (holds_diffs(label) or file_type(label) == "sh") and _is_wanted(label, context):
        names = [line for line in lines if line.startswith(("+++ ", "*** Update", "*** Add", "diff --git "))]
        about_itself = any(label in line for line in names) if names else not holds_diffs(label)
        if not about_itself:
            return []
    if not label and len(likely) == 1 and holds_diffs(likely[0]) and likely[0] not in "".join(lines[:6]):
        return []
    return read_diff(lines, None if label and holds_diffs(label) else label, likely, context)


def read_diff(
    lines: Sequence[str], label: str | None, likely: Sequence[str], context: EditContext
) -> list[Patch]:
    written = diffs.parse(lines)
    patches = [_with_paths(patch, label if len(written) == 1 else None, likely, context) for patch in written]
    patches = [patch for patch in patches if patch.hunks or patch.source != patch.target]
    if not patches:
        raise Refused("empty_diff")
    return patches


def _is_wanted(path: str, context: EditContext) -> bool:
    """Models also put a name such as `fix.patch` above a diff that they mean to have applied."""
    if known(path, context) or "/" in path:
        return True
    return allowed(path, context) and (not holds_diffs(path) or path in context.intent.deliver)


def _headerless(
    lines: Sequence[str], tag: str, label: str | None, likely: Sequence[str], context: EditContext
) -> list[Patch]:
    signed = [at for at, line in enumerate(lines) if line.startswith(("+", "-"))]
    paths = [label] if label else likely
    if not signed or any(map(fences.SEARCH.match, lines)) or (paths and all(map(holds_diffs, paths))):
        return []
    if tag in DIFF_TAGS:
        start = next((at for at in range(signed[0] + 1) if diffs.starts_at(lines, at)), 0)
        return read_diff(lines[start:], label, likely, context)
    for path in paths:
        if allowed(path, context) and _reads_as_diff(lines, path, context):
            return read_diff(lines, label, likely, context)
    return []


def _reads_as_diff(lines: Sequence[str], path: str, context: EditContext) -> bool:
    """Whether signs that nothing announced are a diff's, going by the file's present text."""
    present = split_lines(context.text(path))
    signed = [line for line in lines if line.startswith(("+", "-"))]
    if set(signed) <= set(present) or diffs.starts_in(lines):
        return False
    has_lists = is_document(path) or file_type(path) in ("yaml", "csv", "sql")
    has_both = {line[0] for line in signed} == {"+", "-"}
    all_signed = all(line.startswith((" ", "+", "-")) for line in lines if line)
    has_context = all_signed and any(line.startswith(" ") for line in lines)
    if has_context and any(re.match(r"[-+][^-+ ]", line) for line in signed):
        return bool(present)
    if has_lists and not has_both and not has_context:
        return False
    hunks = [hunk for patch in diffs.parse(lines) for hunk in patch.hunks]
    if not hunks:
        return False
    # In the second case the hunk was applied before.
    applied = has_both and all_signed and matches(hunks[0].result, present)[1]
    return bool(matches(hunks[0], present)[1] or applied)


def _with_paths(patch: Patch, label: str | None, likely: Sequence[str], context: EditContext) -> Patch:
    if patch.source is None and patch.target is None:
        raise Refused("no_path", offered=list(context.offered))
    source, target = (_path(name or "", context) for name in (patch.source, patch.target))
    if patch.source is None:
        return replace(patch, target=permitted(target or label or _holder(patch, likely, context), context))
    if patch.target is None:
        return replace(patch, source=permitted(source or patch.source, context))
    if source != target and (patch.moves or _is_plain_rename(patch, source, target, context)):
        target = _path(patch.target, context, is_new=True)
        return Patch(permitted(source, context), permitted(target, context), patch.hunks, moves=True)
    if target and not is_inside(target):
        permitted(target, context)
    existing = [path for path in (target, source) if path and known(path, context)]
    if existing:
        path = existing[0]
    elif label:
        path = label
    elif file_type(target) and source == target:
        path = target
    else:
        path = _holder(patch, likely, context)
    return Patch(permitted(path, context), path, patch.hunks)


def _is_plain_rename(patch: Patch, source: str, target: str, context: EditContext) -> bool:
    """Outside git's own form, two names are usually a file and its backup."""
    prefixes = ((patch.source or "")[:2], (patch.target or "")[:2])
    if prefixes != ("a/", "b/") or _BACKUP.search(target):
        return False
    return bool(known(source, context)) and context.read(target) is None


def _path(written: str, context: EditContext, *, is_new: bool = False) -> str:
    """Empty for a name that says nothing."""
    # Tidied as it stands, `a/../x` would seem to be inside the project.
    name = tidy(re.sub(r"^[ab]/(?=\.\./|/)", "", written))
    if not name:
        return ""
    folder, _, rest = name.partition("/")
    if rest and folder in ("a", "b") and (known(rest, context) or not known(name, context)):
        name = rest
    elif folder in ("old", "new", "original", "modified") and known(rest, context):
        name = known(name, context) or rest
    return name if is_new else meant(name, context) or ""


def _holder(patch: Patch, likely: Sequence[str], context: EditContext) -> str:
    """The one file that has the lines which the diff quotes."""
    if len(likely) == 1:
        return likely[0]
    holders = []
    for path in likely:
        if patch.hunks and matches(patch.hunks[0], split_lines(context.text(path)))[1]:
            holders.append(path)
    if len(holders) != 1:
        raise Refused("no_path", offered=list(context.offered))
    return holders[0]
