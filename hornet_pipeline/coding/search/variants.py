"""The files that one draw can stand for."""

import re
import textwrap
from collections.abc import Iterator

from hornet_pipeline.coding.attempts import Hole
from hornet_pipeline.coding.search.holes import statement_end
from hornet_pipeline.languages.elision import first_elision
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.model.exchange import Reply
from hornet_pipeline.source.text import Unstorable, indent_of, join_lines, split_lines, stored, with_lf
from hornet_pipeline.source.tree import Tree

_FENCED = re.compile(r"^[ \t]*```[^\n]*\n(.*?)^[ \t]*```", re.S | re.M)


def variants(tree: Tree, hole: Hole, opening: str, reply: Reply) -> list[bytes]:
    """Each differs from the file, and parses."""
    text, data = tree.text(hole.path) or "", tree.read(hole.path) or b""
    lines, language = split_lines(text), language_of(hole.path)
    found = []
    for changed in _changed(lines, hole, _drawn(lines, hole, opening, reply), is_cut=reply.finish != "stop"):
        new = join_lines(changed)
        if changed == lines:
            continue
        if language.broken_by(hole.path, text, new) or first_elision(language, hole.path, text, new):
            continue
        try:
            found.append(stored(hole.path, data, new))
        except Unstorable:
            continue
    return list(dict.fromkeys(found))


def _drawn(lines: list[str], hole: Hole, opening: str, reply: Reply) -> list[str]:
    """The code that the model wrote for the hole, from its first line on."""
    text = with_lf(reply.text)
    if text.startswith(opening.rstrip("\n")):
        code = re.split(r"(?m)^[ \t]*```", text.removeprefix(opening.rstrip("\n")))[0]
        return [line.rstrip() for line in split_lines(code.lstrip("\n"))]
    # Where no reply can be started, the model is asked for the missing code alone, and may send more.
    block = _FENCED.search(text)
    drawn = split_lines(textwrap.dedent(block[1] if block else text.strip("`\n")).strip("\n"))
    above = [line.strip() for line in lines[hole.function_first - 1 : hole.first - 1] if line.strip()]
    if drawn and above and drawn[0].strip() == above[0]:
        repeated = [at for at, line in enumerate(drawn) if line.strip() == above[-1]]
        drawn = split_lines(textwrap.dedent(join_lines(drawn[repeated[0] + 1 :]))) if repeated else []
    indent = indent_of(next((line for line in lines[hole.first - 1 :] if line.strip()), ""))
    return [(indent + line).rstrip() for line in drawn]


def _changed(lines: list[str], hole: Hole, drawn: list[str], is_cut: bool) -> Iterator[list[str]]:
    while drawn and not drawn[0].strip():
        drawn = drawn[1:]
    if not drawn:
        return
    above, own, below = lines[: hole.first - 1], lines[hole.first - 1 : hole.last], lines[hole.last :]
    if hole.kind == "body":
        head = lines[hole.function_first - 1]
        end = statement_end([head, *drawn], 0) - 1
        body = drawn[:end]
        has_lost_brace = own[-1].strip() in ("}", "};", "end") and indent_of("".join(body[-1:])) != indent_of(
            head
        )
        if body and not (is_cut and end == len(drawn)):
            yield [*above, *body, *(own[-1:] if has_lost_brace else ()), *below]
        return
    end = 1 if hole.kind == "line" else statement_end(drawn, 0)
    new = drawn[:end]
    if new == own or (is_cut and end == len(drawn)):
        return
    if new[0] == next((line for line in below if line.strip()), None):
        yield [*above, *below]  # the model has gone on as if this were not there
        return
    yield [*above, *new, *below]
    yield [*above, *new, *own, *below]
