"""A commit's message: what changed, why, and what shows that it works. No model is asked."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from hornet_pipeline.checks.acceptance import Acceptance
from hornet_pipeline.checks.findings import SuiteRun
from hornet_pipeline.concerns import Concern
from hornet_pipeline.delivery.commits.change_summary import ChangeSummary
from hornet_pipeline.delivery.commits.convention import Convention, Kind, has_prefix
from hornet_pipeline.display import plain
from hornet_pipeline.manifest.goal import Check, Goal, words
from hornet_pipeline.source.kinds import is_prose, is_test, lists_dependencies

_WIDTH = 72
_MOST_REASON = 600
_MOST_CHECKS = 8
_VERBS = frozenset(
    """
    accept add allow annotate apply avoid build bump cache call catch change check clean close convert correct cover
    create define delete deprecate describe detect disable document drop enable ensure escape explain export expose
    extend extract fix format give guard handle ignore implement improve include inline introduce keep let limit log
    make mend merge migrate move normalise normalize optimise optimize parse pass pin port preserve prevent print
    raise read reduce refactor refuse reject remove rename replace report require restore return rewrite round set
    show simplify skip sort speed split stop strip support switch teach test translate treat trim update upgrade use
    validate warn wrap write
    """.split()  # noqa: SIM905
)
"""A sentence that starts otherwise may describe the fault, and not the change."""
_SAYS_NOTHING = re.compile(
    r"""\S*test\S*|\#?\d+|\b(a|all|an|and|are|below|broken|bugs?|checks?|ci|code|described|errors?|fail\w*|following
    |green|in|is|issues?|it|makes?|of|pass\w*|problems?|projects?|s|so|suite|that|the|these|this|to|which|work)\b|\W""",
    re.I | re.X,
)
_CLAUSE = re.compile(r",? so that |[,;:] | because | \(")


@dataclass(frozen=True)
class Evidence:
    acceptance: Acceptance
    suite: SuiteRun | None
    concerns: Sequence[Concern] = ()
    may_quote: bool = True
    """Without this, what a model or a command wrote stays out: it may quote a file that is withheld."""


def commit_message(
    goal: Goal,
    change: ChangeSummary,
    evidence: Evidence,
    convention: Convention,
    feedback: Sequence[Goal] = (),
) -> str:
    """`feedback` is that which is folded into the commit."""
    text, subject = _subject(goal, change, evidence.acceptance, convention)
    reason = _reason(goal.text)
    is_said = words(reason).rstrip(".").lower() == text.rstrip(".").lower()
    paragraphs = [subject, "" if is_said or _says_nothing(reason) else _wrapped(reason)]
    paragraphs.append(_section("After review", [_reason(each.text) for each in feedback]))
    paragraphs += _checks(evidence)
    concerns = []
    for concern in evidence.concerns:
        concerns.append(f"{concern.kind}: {concern.text if evidence.may_quote else 'see hornet status'}")
    paragraphs.append(_section("Concerns", concerns))
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def _subject(
    goal: Goal, change: ChangeSummary, acceptance: Acceptance, convention: Convention
) -> tuple[str, str]:
    """Its words, and those as the repository would put them."""
    title = words(plain(goal.title))
    if has_prefix(title) and len(title) <= _WIDTH:
        return title, title
    kind = _kind_of(goal, change, acceptance)
    verb = {"fix": "Fix", "refactor": "Refactor", "speed": "Speed up"}.get(kind, "Update")
    upgrades = [f"Upgrade {each.package} to {each.to}" for each in goal.upgrade if not goal.upgrade[1:]]
    for text in filter(None, (title, *_from_the_goal(goal, convention), *upgrades, *change.phrases(verb))):
        text = words(plain(text))
        if text == title and title.partition(" ")[0].lower() not in _VERBS:
            subject = convention.prefix(kind, change.paths[0]) + title
        else:
            subject = convention.word(text, kind, change.paths[0])
        if len(subject) <= _WIDTH:
            break
    return text, subject[:_WIDTH]


def _from_the_goal(goal: Goal, convention: Convention) -> Iterator[str]:
    """Its first sentence, and shorter forms of that, if it says what to change. Feedback is about a draft."""
    sentence = _sentences(_prose(goal.text).partition("\n\n")[0])[0].rstrip(".:。")
    verb = sentence.partition(" ")[0].lower()
    if goal.is_feedback or not (verb in _VERBS or verb in convention.verbs or not sentence[:1].isascii()):
        return
    ends = [found.start() for found in _CLAUSE.finditer(sentence)]
    for end in [len(sentence), *reversed(ends)]:
        text = sentence[:end]
        if _says_nothing(text) or text.count("(") != text.count(")") or text.count("`") % 2:
            continue
        # The commits of a `for_each` must not all read the same.
        unnamed = [value for _, value in goal.each if value.rpartition("/")[2].partition(".")[0] not in text]
        yield f"{text} ({', '.join(unnamed)})" if unnamed else text


def _says_nothing(text: str) -> bool:
    """As "Fix the failing test" does of the code."""
    verb, _, rest = text.partition(" ")
    return verb.lower() in ("fix", "mend", "make") and not _SAYS_NOTHING.sub("", rest)


def _kind_of(goal: Goal, change: ChangeSummary, acceptance: Acceptance) -> Kind:
    if goal.upgrade or all(map(lists_dependencies, change.paths)):
        return "build"
    if all(map(is_test, change.paths)):
        return "test"
    if all(map(is_prose, change.paths)):
        return "docs"
    if "speedup" in acceptance.intent.deliver:
        return "speed"
    if acceptance.intent.behaviour == "same":
        return "refactor"
    asks_for_more = _prose(goal.text).lower().startswith(("add ", "support ", "allow ", "let ", "implement "))
    return "feature" if asks_for_more or (change.added and not change.changed) else "fix"


def _prose(text: str) -> str:
    """Without the code, logs and markup that come with a pasted issue."""
    text = re.sub(r"(?s)```.*?(```|\Z)|<!--.*?-->", "", plain(text))
    text = re.sub(r"(?m)^Traceback \(most recent.*\n( .*\n)*.*", "", text)
    text = re.sub(r"\A\s*#+ (.*)", r"\1\n", text)
    text = re.sub(r"(?m)^(#+ .*|\*\*.*\*\*:?|(    |\t|>).*)$", "", text)
    return "\n\n".join(words(each) for each in re.split(r"\n\s*\n", text) if each.strip())


def _sentences(paragraph: str) -> list[str]:
    return re.split(r"(?<=[.!?])\s+(?=[A-Z`])|(?<=。)(?=.)", paragraph)


def _reason(text: str) -> str:
    """The goal's first whole sentences. A long text, such as an issue, gives only its first two paragraphs."""
    paragraphs = _prose(text).split("\n\n")
    kept = ""
    for paragraph in paragraphs[:2] if len(text) > _MOST_REASON else paragraphs:
        for index, sentence in enumerate(_sentences(paragraph)):
            if len(kept + sentence) > _MOST_REASON:
                return kept.strip() or textwrap.shorten(sentence, _MOST_REASON, placeholder=" ...")
            if not sentence.endswith(":"):  # what it led to is left out
                kept += f" {sentence}" if index else f"\n\n{sentence}"
    return kept.strip()


def _checks(evidence: Evidence) -> list[str]:
    acceptance, suite = evidence.acceptance, evidence.suite
    own = [check for check in acceptance.checks if not check.inherited_from]
    own = [check for check in own if evidence.may_quote or check.author == "user"]
    mended = [_label(check) for check in own if check.id in acceptance.failed_before]
    kept = [_label(check) for check in own if check.id not in acceptance.failed_before]
    if suite and suite.succeeded:
        kept.insert(0, suite.command)
    elif suite and suite.having("passed"):
        kept.insert(0, f"{suite.command}, but for the tests that failed already")
    return [_section("Failed before, and pass now", _some(mended)), _section("Still pass", _some(kept))]


def _label(check: Check) -> str:
    label = textwrap.shorten(
        check.label.removeprefix("run: ").removeprefix("test: "), 200, placeholder=" ..."
    )
    return f"{label} (model-written)" if check.author == "model" else label


def _some(items: list[str]) -> list[str]:
    more = len(items) - _MOST_CHECKS
    return [*items[:_MOST_CHECKS], f"and {more} more"] if more > 1 else items


def _section(heading: str, items: Sequence[str]) -> str:
    lines = [_wrapped(words(plain(item)), "- ") for item in dict.fromkeys(items) if item]
    return "\n".join([f"{heading}:", *lines]) if lines else ""


def _wrapped(text: str, bullet: str = "") -> str:
    wrapper = textwrap.TextWrapper(
        _WIDTH, bullet, " " * len(bullet), break_long_words=False, break_on_hyphens=False
    )
    return "\n\n".join(map(wrapper.fill, text.split("\n\n")))
