"""Two versions of some files, compared in the real sandbox."""

from dataclasses import replace

from hornet_pipeline.checks.behaviour.comparison import compare
from hornet_pipeline.manifest.goal import Check
from hornet_pipeline.manifest.intent import Intent


def compared(
    changes, before, after, *, behaviour="same", runs=(), checks=(), examples=(), calls=(), suite=None
):
    """`runs` are commands that pass in both versions. `checks` and `examples` pass only in the new one."""
    failing, holding = ([Check(line, "run", line) for line in lines] for lines in (checks, runs))
    change = changes.make(before, after, [*failing, *examples], holding, suite=suite)
    acceptance = replace(change.criteria.acceptance, intent=Intent(behaviour=behaviour))
    criteria = replace(change.criteria, acceptance=acceptance)
    return compare(change.before, change.after, criteria, change.commands, calls)


def edited(files, path, old, new):
    assert old in files[path]
    return {path: files[path].replace(old, new)}


def rows(behaviour):
    return [(each.call, each.before, each.after) for each in behaviour.differences]
