"""Formats whose names a scan of the text finds well enough: Makefiles and style sheets."""

import re
from collections.abc import Iterator

from hornet_pipeline.languages.base import Item, Language, SyntaxProblem
from hornet_pipeline.source.text import join_lines, split_lines

_RULE = re.compile(r"([^\s:=#][^:=#]*)::?(?![:=])")
_DIRECTIVE = re.compile(
    r"\s*(?:ifn?eq|ifn?def|else|endif|-?include|export|override|#|\$\((?:error|warning|info))"
)
_ASSIGNMENT = re.compile(r"\s*([\w.]+) *[:?+!]*=")
_CSS_TOKEN = re.compile(r"""/\*.*?\*/|"[^"\n]*"|'[^'\n]*'|[{};]""", re.S)


class Makefile(Language):
    def contents(self, path: str, text: str) -> list[Item]:
        lines = split_lines(text)
        recipes: dict[int, list[int]] = {}
        for rule, at in _recipe_lines(lines):
            recipes.setdefault(rule, []).append(at)
        items = []
        for at, line in enumerate(lines):
            if (variable := _ASSIGNMENT.match(line)) and not line.startswith("\t"):
                items.append(
                    Item(variable[1], "key", line, line[variable.end() :], "", False, False, at + 1, at + 1)
                )
            elif (rule_line := _RULE.match(line)) and not line.startswith("."):
                recipe = recipes.get(at, [])
                end = max([at, *recipe]) + 1
                own_text = "\n".join(lines[at:end])
                body = own_text[rule_line.end() :]
                is_stub = not re.sub(r"#.*|@?(?:true|echo \W*TODO.*)", "", body).strip()
                for name in rule_line[1].split():
                    items.append(Item(name, "target", own_text, body, "", True, is_stub, at + 1, end))
        return items

    def syntax_error(self, text: str) -> SyntaxProblem | None:
        lines = split_lines(text)
        for _, at in _recipe_lines(lines):
            if _lacks_tab(lines, at):
                return SyntaxProblem(at + 1, "a recipe line must start with a tab")
        return None

    def mended(self, before: str, after: str) -> str:
        if ".RECIPEPREFIX" in after:
            return after
        lines, known = split_lines(after), set(split_lines(before))
        for _, at in list(_recipe_lines(lines)):
            is_continued = lines[at - 1].endswith("\\") and lines[at] not in known
            if _lacks_tab(lines, at) or (is_continued and "\t" + lines[at].lstrip(" ") in known):
                lines[at] = "\t" + lines[at].lstrip()
        return join_lines(lines)


def _recipe_lines(lines: list[str]) -> Iterator[tuple[int, int]]:
    """The indented lines under each rule, with the rule's own line. Both count from 0."""
    rule = None
    is_in_define = False
    for at, line in enumerate(lines):
        if is_in_define or line.startswith("define "):
            is_in_define = not line.startswith("endef")
            rule = None
        elif line.strip() and line[0] in " \t":
            if rule is not None:
                yield rule, at
        elif line.strip() and not _DIRECTIVE.match(line) and not (at and lines[at - 1].endswith("\\")):
            rule = at if _RULE.match(line) else None


def _lacks_tab(lines: list[str], at: int) -> bool:
    line = lines[at]
    if line.startswith("\t") or lines[at - 1].endswith("\\") or _DIRECTIVE.match(line):
        return False
    # `NAME=value command` is a recipe; `NAME = value` may be an indented assignment.
    return not re.match(r"\s*[\w.]+(?: +[:?+!]*|[:?+!]+)=", line)


class Css(Language):
    follows_indentation = True

    def contents(self, path: str, text: str) -> list[Item]:
        items = []
        opened: list[tuple[str, int, int]] = []
        start, line = 0, 1
        for token in _CSS_TOKEN.finditer(text):
            if token[0][0] in "\"'":
                continue
            words = text[start : token.start()]
            line += text.count("\n", start, token.end())
            if token[0] == "{":
                opened.append((" ".join(words.split()), token.end(), line - words.lstrip().count("\n")))
            elif token[0] == "}" and opened:
                selectors, body_start, first = opened.pop()
                body = text[body_start : min(token.start(), body_start + 2000)]
                is_stub = not re.sub(r"(?s)/\*.*?\*/", "", body).strip()
                for name in selectors.split(","):
                    own_text = f"{name}\n{body}"
                    items.append(Item(name.strip(), "rule", own_text, body, "", True, is_stub, first, line))
            start = token.end()
        return items

    def syntax_error(self, text: str) -> SyntaxProblem | None:
        tokens = _CSS_TOKEN.findall(text)
        if tokens.count("{") != tokens.count("}"):
            return SyntaxProblem(len(split_lines(text)), "the braces do not match")
        return None
