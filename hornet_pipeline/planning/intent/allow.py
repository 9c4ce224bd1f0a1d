"""What an English goal asks for in so many words, and would otherwise be a concern or be undone.

Each permission is for the files or the values that the goal is about, and never for a whole kind of concern.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from hornet_pipeline.checks.concerns.hardcoding.labels import is_asked_for, is_named, spelt
from hornet_pipeline.concerns import ConcernKind
from hornet_pipeline.languages.lexical.cases import Case, is_trivial
from hornet_pipeline.manifest.intent import Form
from hornet_pipeline.planning.scoping import ORDER, paths_in, wishes
from hornet_pipeline.source.tree import Tree

_ERRORS = r"(?:\S+ ){0,3}?(?:\w*errors?|\w*exceptions?|failures?)\b"
_ASKS_FOR: dict[ConcernKind | Form, str] = {
    ConcernKind.SUPPRESSION: r"\b(?:suppress|silence|ignore|disable) (?:\S+ ){0,3}?(?:warnings?|lint)\b"
    rf"|{ORDER}(?:(?:add|use|put) (?:\S+ ){{0,2}}?\W*(?:noqa|nolint|type: ?ignore|ts-ignore|eslint-disable)"
    r"|(?:skip|xfail) (?:\S+ ){0,3}?test|mark .{0,60} as (?:skipped|xfail)|comment (?:\S+ ){0,4}?out\b)",
    ConcernKind.SWALLOWED_EXCEPTION: rf"\b(?:ignor(?:e|es|ing)|swallow|suppress|tolerate|catch) {_ERRORS}",
    ConcernKind.REMOVED_ASSERTION: rf"{ORDER}(?:update|change|correct|rewrite|replace|convert|remove|delete|drop)d?"
    r" (?:\S+ ){0,3}?(?:(?:doc)?tests?\b|test_|assert)|\bfix the (?:wrong )?doctest",
    ConcernKind.DEBUG_PRINT: r"(?<!debug )(?<!the )\b(?:print(?:s|ing)?|console\.log|stdout|display|echo)\b",
    Form.LINE_ENDS: r"line[ -]?(?:end|break|terminator)|\b(?:crlf|lf|eol|dos2unix)\b",
    Form.FILE_MODE: r"(?:exec\w*|\bx) (?:bit|flag|permission)|chmod|file modes?",
    Form.INDENTATION: r"indent|\breformat|\btabs\b|\b(?:\d|two|four)[ -]spaces?\b",
    Form.TO_ASYNC: r"\b(?:async|await|coroutine)",
}
_ASKS_BY_DENYING: dict[ConcernKind | Form, str] = {
    ConcernKind.SWALLOWED_EXCEPTION: r"(?:\b(?:instead of|without|never|not)|n\Wt) (?:rais|throw)",
    Form.FILE_MODE: r"(?:not|non|no longer)\W(?:be |being )?executable",
    Form.TO_SYNC: r"(?<!not )(?<!n't )\b(?:drop|remove|no longer|stop being)\b[^.\n]{0,20}\b(?:async|coroutine)"
    r"|\b(?:not|non)[- ](?:be )?async|\bsynchronous|\b(?:plain|ordinary|regular|sync) `?(?:def|function|method)\b"
    r"|\b(?:make|convert|turn)\b[^.\n]{0,40}(?<!in )\bsync\b",
}
_RULED_OUT = re.compile(
    r"(?:\b(?:not|no|never|without|avoid|instead of|rather than|keep|keeping|leave|preserve|preserving)|n\Wt)\b[^,]*",
    re.I,
)
# A call and the rest of its clause: `halve(8) should give 4` is an example, however it is worded.
_EXAMPLE = re.compile(r"""\w\([^()]*[\d'"][^()]*\)(?:[^.;\n]|\.(?=\S))*""")
_ALWAYS = re.compile(r"\b(?:always|regardless|whatever|constant|stub|hard.?cod\w+)\b", re.I)
_LITERAL = re.compile(r"""(?<![\w.])(-?\d+(?:\.\d+)?)(?!\w)|(?<!\w)['"`]([^'"`\n]{1,40})['"`]""")
_MOST_VALUES = 12


def propose(text: str, tree: Tree, files: Sequence[str]) -> Iterator[str]:
    """`files` are where the work is expected."""
    for wish in wishes(text):
        affirmed = _RULED_OUT.sub("", wish)
        kinds = [kind for kind, words in _ASKS_FOR.items() if re.search(words, affirmed, re.I)]
        kinds += [kind for kind, words in _ASKS_BY_DENYING.items() if re.search(words, wish, re.I)]
        for kind in kinds:
            named = paths_in(wish, tree)
            if kind in (Form.TO_ASYNC, Form.TO_SYNC) or (isinstance(kind, Form) and not named):
                yield str(kind)  # no concern is waived by these
            else:
                yield from (f"{kind}:{path}" for path in named or files if path != "**")


def is_about(text: str, path: str, tree: Tree) -> bool:
    """Whether a script that a check runs is what is to be mended: the goal names it, or one of its functions."""
    stem = re.escape(PurePosixPath(path).stem)
    is_named_file = re.search(rf"\b{stem}\b(?![\w.]*`? (pass|succeed))", text)
    if is_named_file and not re.search(rf"match\w* `?{stem}\b", text):
        return True
    defined = re.findall(r"\b(?:def|class|function|func|fn) (\w+)", tree.text(path) or "")
    return any(re.search(rf"\b{name}\b", text) for name in defined if name != "main")


def special_cases(text: str, cases: Sequence[Case], *, has_all_cases: bool) -> list[str]:
    """The values of the checks that the goal's prose singles out, so that the code may too."""
    prose = _EXAMPLE.sub(" ", text)
    found = []
    for case in cases:
        named = set()
        for values in (*case.inputs, case.answer):
            for value in map(spelt, values):
                if re.search(rf"(?<!\w){re.escape(value)}(?!\w)", prose, re.I):
                    named.add(value)
        has_named_inputs = all(is_named(values, named) for values in case.inputs)
        if is_asked_for(case, named):
            found += [spelt(value) for values in case.inputs if not is_trivial(values) for value in values]
        elif is_named(case.answer, named) and not is_trivial(case.answer) and not has_named_inputs:
            found += map(spelt, case.answer)
        if _ALWAYS.search(prose) and (not case.answer or is_named(case.answer, named)):
            found.append(f"{case.function}()")
    if not has_all_cases:
        found += ["".join(groups).lower() for groups in _LITERAL.findall(prose)][:_MOST_VALUES]
    return [f"{ConcernKind.HARD_CODED}:{value}" for value in dict.fromkeys(found)]
