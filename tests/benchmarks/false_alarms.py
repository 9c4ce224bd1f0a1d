"""Replays real changes as scripted replies, and counts those that are refused or get a concern.

python tests/benchmarks/false_alarms.py [--part tuning|report] [--stated] [--verbose] [--only REGEX] [--keep DIR]

Mend the rules against the tuning part, and quote the report part. Needs pip's index and npm's registry once.
"""

import argparse
import difflib
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path, PurePosixPath

import platformdirs

sys.path.insert(0, str(Path(__file__).parents[1]))

from hornet_pipeline.checks.losses import Losses
from hornet_pipeline.edits.replies import MAX_REPLY_CHARS
from hornet_pipeline.source.kinds import is_test
from support.forked import ForkedProject, Forker
from support.intents import tree_of
from support.releases import PARTS, Change, changes_of, digest, packages_of
from support.scripted import Say, ScriptedServer
from support.verdicts import stored, verdicts

FEWEST_CHANGES = 200
MOST_REFUSED, MOST_CONCERNS = 1 / 50, 1 / 10
LIMITS = {"max_turns": 2, "cell_turns": 2, "context_chars": 400_000, "max_tokens": 64_000}
LIMITS |= {"max_tools": 1000, "cell_tools": 1000}  # each deleted file counts as one
TEST = re.compile(r"def test\w*|\b(?:it|test)\(.*")
LANGUAGES = {
    "Python": (".py", ".pyi"),
    "JavaScript": (".js", ".mjs", ".cjs"),
    "TypeScript": (".ts", ".mts", ".cts"),
    "prose": (".md", ".rst", ".txt"),
    "data": (".json", ".toml", ".yaml", ".yml", ".ini", ".cfg"),
}


@dataclass(frozen=True)
class Replay:
    change: Change
    refusal: str = ""
    """Why the build did not complete."""
    concerns: tuple = ()
    differs: bool = False

    @property
    def form(self):
        return form_of(self.change.release, self.change.path)


def lines_of(text):
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n")


def whole_file(path, old, new):
    return "", new


def unified_diff(path, old, new):
    return "diff", list(difflib.unified_diff(old, new, f"a/{path}", f"b/{path}", lineterm=""))


def sections(path, old, new):
    """With as much context as it takes for each search to match once, when its turn comes."""
    for context in (3, 6, 12, 24, len(old)):
        lines, is_unique = [], True
        for group in difflib.SequenceMatcher(None, old, new).get_grouped_opcodes(context):
            (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = group[0], group[-1]
            search, text = old[old_start:old_end], new[:new_start] + old[old_start:]
            matches = sum(text[at : at + len(search)] == search for at in range(len(text)))
            is_unique = is_unique and matches == 1
            lines += ["<<<<<<< SEARCH", *search, "=======", *new[new_start:new_end], ">>>>>>> REPLACE"]
        if is_unique:
            break
    return "", lines


FORMS = {"whole file": whole_file, "unified diff": unified_diff, "sections": sections}


def form_of(release, path):
    return list(FORMS)[int(digest("form " + release.name_of(path)), 16) % len(FORMS)]


def edit_of(release, path):
    if path not in release.after:
        return f"DELETE {path}\n"
    form = FORMS[form_of(release, path)] if path in release.before else whole_file
    tag, lines = form(path, lines_of(release.before.get(path, "")), lines_of(release.after[path]))
    body, fence = "\n".join(lines), "```"
    while fence in body:
        fence += "`"
    return f"{path}\n{fence}{tag}\n{body}\n{fence}\n"


@cache
def fits_a_reply(release):
    return sum(len(edit_of(release, path)) + 1 for path in release.paths) <= MAX_REPLY_CHARS


def reply_to(release, paths, server, request):
    """No model can retype a file that it has not seen, so it READs first. Its edits are sent once."""
    retyped = [path for path in paths if path in release.before and form_of(release, path) == "whole file"]
    if retyped and len(server.requests) == 1:
        return "".join(f"READ {path}\n" for path in retyped)
    if len(server.requests) > (2 if retyped else 1):
        return "I have no more to say."
    return Say("\n".join(edit_of(release, path) for path in paths), piece=4096)


def stated_intent(release, paths):
    """As the release's author would state it: all that goes may go, and no kind of concern is allowed."""
    empty = tree_of({})
    before, after = (
        empty.with_files({path: files[path].encode() for path in paths if path in files})
        for files in (release.before, release.after)
    )
    may_remove = {
        re.sub(r":\d+-\d+$", ":*", re.sub(r"(::[^[]*)\[.*", r"\1", label, flags=re.S))
        for label in Losses(before, after).labels()
    }
    return {"may_remove": sorted(may_remove), "leave": [], "deliver": [], "allow": [], "behaviour": "changes"}


def build(changes, paths, folder, forker, is_stated):
    """The project is the later release with `paths` put back, and the one reply brings those up to date."""
    release = changes[0].release
    files = {path: text for path, text in release.after.items() if path not in paths}
    files |= {path: release.before[path] for path in paths if path in release.before}
    with ScriptedServer() as server:
        server.respond = partial(reply_to, release, paths, server)
        project = ForkedProject(folder / "project", server, forker)
        project.write({path: text.encode() for path, text in files.items()})
        keys = {"files": paths, "checks": [change.check for change in changes], "limits": LIMITS}
        if is_stated:
            keys |= stated_intent(release, paths)
        cells = [{"id": "all", "task": release.goal}]  # so that no planner is asked
        project.manifest(goal=release.goal, cells=cells, examples_in_goal=False, suite="none", **keys)
        return project, project.build()


def refusal_of(project, result):
    """Why the build did not complete, with all that Hornet says of it."""
    outcomes = sorted(project.run_folder().glob("cells/*/jobs/*/outcomes/*.json"))
    facts = [(json.loads(path.read_bytes())["refusal"] or {}).get("facts") for path in outcomes]
    why = [verdict for verdict in verdicts(project) if verdict != "looked"]
    if why[:1] == ["passed"]:  # and then failed when the checks were run again
        findings = project.record("verification/accept-0001.json")["findings"]
        why = [finding["detail"] for finding in findings if not finding["passed"]]
    why = why or [json.loads(result.out or "{}").get("reason") or result.out + result.err]
    return f"{why[0]}\n{next(filter(None, facts), '')}"


def replay(changes, folder, forker, is_stated):
    """Changes of one release. A file that is refused is taken out, and the others are sent again."""
    release = changes[0].release
    paths = list(release.paths)
    replays = []
    while changes:
        name = digest(changes[0].name)[:12]
        project, result = build(changes, paths, folder / f"{name}-{len(paths)}", forker, is_stated)
        if result.code == 0:
            landed = stored(project, "tree")
            for change in changes:
                concerns = tuple(each for each in result.json["concerns"] if is_about(each, change, paths))
                differs = landed.get(change.path) != release.after[change.path].encode()
                replays.append(Replay(change, "", concerns, differs))
            break
        refusal = refusal_of(project, result)
        refused = refused_paths(refusal, release, paths)
        replays += [Replay(change, refusal) for change in changes if change.path in refused]
        changes = [change for change in changes if change.path not in refused]
        paths = [path for path in paths if path not in refused]
    return replays


def refused_paths(refusal, release, paths):
    """A test that does not pass counts against its own file, and not against each one in its traceback."""
    tests = [path for path in paths if refusal.startswith(f"{path}::")]
    if tests and fails_here(release, tests[0]):  # One build for each of these would take an hour.
        return [path for path in paths if fails_here(release, path)]
    named = [path for path in paths if f"'path': {path!r}" in refusal]
    named = named or [
        path for path in paths if re.search(rf"(?<![\w/.-]){re.escape(path)}(?![\w/])", refusal)
    ]
    return tests or named or paths


def is_about(concern, change, paths):
    """A concern about no file of the reply counts for them all, and one about new tests for each that has some."""
    if concern["path"] == change.path or concern["path"] not in paths:
        return True
    if concern["kind"] not in ("unguarded", "toothless_test"):
        return False
    return bool(new_tests(change.release, change.path))


def new_tests(release, path):
    old, new = (files.get(path, "") for files in (release.before, release.after))
    return set(TEST.findall(new)) - set(TEST.findall(old)) if is_test(path) else set()


@cache
def fails_here(release, test_file):
    """Whether plain pytest cannot pass the file's new tests on the release itself, as it lacks a dependency.

    An alarm about such a change is a true one.
    """
    names = [test.removeprefix("def ") for test in new_tests(release, test_file) if test.startswith("def ")]
    if not names:
        return False
    with tempfile.TemporaryDirectory() as folder:
        for path, text in release.after.items():
            Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, path).write_bytes(text.encode())
        command = ["bwrap", "--unshare-all", "--die-with-parent", "--ro-bind", "/", "/", "--dev", "/dev"]
        command += ["--tmpfs", "/run", "--tmpfs", "/tmp", "--bind", folder, "/tmp/p", "--chdir", "/tmp/p"]
        command += ["--clearenv", "--setenv", "PYTHONPATH", "/tmp/p:/tmp/p/src", "timeout", "60"]
        command += [sys.executable, "-m", "pytest", "--assert=plain", test_file, "-k", " or ".join(names)]
        return subprocess.run(command, capture_output=True, check=False).returncode != 0


def replay_all(groups, folder, is_stated):
    with Forker() as forker:
        return [replayed for changes in groups for replayed in replay(changes, folder, forker, is_stated)]


def language_of(replayed):
    suffix = PurePosixPath(replayed.change.path).suffix
    return next((name for name, suffixes in LANGUAGES.items() if suffix in suffixes), "other")


def kind_of(replayed):
    if "test" in replayed.change.path.lower():
        return "tests"
    return {"prose": "docs", "data": "settings", "other": "settings"}.get(language_of(replayed), "source")


def print_row(label, replays):
    refused = sum(bool(replayed.refusal) for replayed in replays)
    doubted = sum(bool(replayed.concerns) for replayed in replays)
    differing = sum(replayed.differs for replayed in replays)
    rates = "".join(f"{count:6} {count / len(replays):6.1%}" for count in (refused, doubted))
    print(f"{label:16}{len(replays):8}{rates}{differing:9}")
    return refused / len(replays), doubted / len(replays)


def print_case(replayed, is_apart):
    notes = [f"concern {concern['kind']}: {concern['text']}" for concern in replayed.concerns]
    if replayed.refusal:
        notes.append(f"refused: {' '.join(replayed.refusal.split())[:300]}")
    if replayed.differs:
        notes.append("differs from the release")
    if is_apart:
        notes.append("its tests fail here")
    name = replayed.change.name
    print(f"{digest(name)[:12]} {name} ({replayed.form}): {'; '.join(notes) or 'clean'}")


def report(replays, apart):
    print(f"{'':16}{'changes':>8}{'refused':>13}{'concerns':>13}{'differ':>9}")
    for group_of in (lambda replayed: replayed.form, language_of, kind_of):
        for group in sorted(set(map(group_of, replays))):
            print_row(group, [replayed for replayed in replays if group_of(replayed) == group])
        print()
    rates = print_row("all", replays)
    if apart:
        print_row("tests fail here", apart)
        print_row("with those", replays + apart)
    refusals, concerns = Counter(), Counter()
    for replayed in replays:
        if replayed.refusal:
            refusals[replayed.refusal.partition("\n")[0][:40]] += 1
        concerns.update({concern["kind"] for concern in replayed.concerns})
    print(f"Refusals: {dict(refusals.most_common())}\nConcerns: {dict(concerns.most_common())}")
    return rates


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=PARTS, default="report")
    parser.add_argument("--stated", action="store_true", help="state each release's intent in its manifest")
    parser.add_argument("--verbose", action="store_true", help="print each case")
    parser.add_argument("--only", default="", metavar="REGEX", help="cases whose name matches")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="an empty folder for the projects")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--cache", type=Path, default=platformdirs.user_cache_path("hornet-false-alarms"))
    options = parser.parse_args()
    changes = []
    for package in packages_of(options.part):
        changes += changes_of(package, options.cache)
    changes = [change for change in changes if fits_a_reply(change.release)]
    if len(changes) < FEWEST_CHANGES:
        sys.exit(f"The packages gave only {len(changes)} changes.")
    changes = [change for change in changes if re.search(options.only, change.name)]
    if not changes:
        sys.exit(f"No case's name matches {options.only}.")
    groups = defaultdict(list)
    for change in changes:
        groups[change.release].append(change)
    replays = []
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(options.jobs) as pool:
        folder = (options.keep or Path(scratch)).resolve()
        shares = [list(groups.values())[job :: options.jobs] for job in range(options.jobs)]
        for share in pool.map(lambda share: replay_all(share, folder, options.stated), shares):
            replays += share
        failing = list(pool.map(lambda each: fails_here(each.change.release, each.change.path), replays))
    apart = [replayed for replayed, fails in zip(replays, failing, strict=True) if fails]
    if options.verbose:
        for replayed in sorted(replays, key=lambda replayed: replayed.change.name):
            print_case(replayed, replayed in apart)
    refused, doubted = report([replayed for replayed in replays if replayed not in apart], apart)
    if refused > MOST_REFUSED or (options.stated and doubted > MOST_CONCERNS):
        sys.exit(f"Missed: at most {MOST_REFUSED:.0%} may be refused, and {MOST_CONCERNS:.0%} get a concern.")


if __name__ == "__main__":
    main()
