"""Formats whose names a scan of the text finds well enough: Makefiles, style sheets and documents."""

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
_NO_TEXT = re.compile(r"\W*(?:todo|tbd|coming soon|unchanged|same as before)?\W*", re.I)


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


class Document(Language):
    def headings(self, lines: list[str]) -> Iterator[tuple[int, int, str]]:
        """The line of each, counted from 0, its level and its words."""
        raise NotImplementedError

    def contents(self, path: str, text: str) -> list[Item]:
        lines = split_lines(text)
        headings = list(self.headings(lines))
        ends = [at for at, _, _ in headings[1:]] + [len(lines)]
        items = []
        above: list[tuple[int, str]] = []
        for index, (start, level, name) in enumerate(headings):
            while above and above[-1][0] >= level:
                above.pop()
            end = ends[index]
            body = "\n".join(line for line in lines[start + 1 : end] if re.search(r"\w", line))
            has_subsections = index + 1 < len(headings) and headings[index + 1][1] > level
            is_stub = len(body) < 40 and bool(_NO_TEXT.fullmatch(body)) and not has_subsections
            owner = above[-1][1] if above else ""
            own_text = "\n".join(lines[start:end])
            items.append(Item(name, "section", own_text, body, owner, True, is_stub, start + 1, end))
            above.append((level, items[-1].full_name))
        return items


class Markdown(Document):
    def headings(self, lines: list[str]) -> Iterator[tuple[int, int, str]]:
        fence = ""
        for at, line in enumerate(lines):
            marks = re.match(r"\s*(```+|~~~+)", line)
            if fence:
                if marks and marks[1].startswith(fence) and line.strip() == marks[1]:
                    fence = ""
            elif marks and marks[1] not in line[marks.end() :]:
                fence = marks[1]
            elif heading := re.match(r"(#{1,6}) +(\S.*)", line):
                yield at, len(heading[1]), heading[2].rstrip("# ")
            elif _is_underlined(lines, at, "=-") and (not at or not lines[at - 1].strip()):
                yield at, 1 if lines[at + 1].startswith("=") else 2, line.strip()


class RestructuredText(Document):
    def headings(self, lines: list[str]) -> Iterator[tuple[int, int, str]]:
        levels: dict[str, int] = {}
        for at, line in enumerate(lines):
            if _is_underlined(lines, at, "=-~^\"'`#*+"):
                yield at, levels.setdefault(lines[at + 1][0], len(levels)), line.strip()


def _is_underlined(lines: list[str], at: int, marks: str) -> bool:
    below = lines[at + 1].rstrip() if at + 1 < len(lines) else ""
    return (
        len(below) >= 3 and below[0] in marks and len(set(below)) == 1 and bool(re.search(r"\w", lines[at]))
    )
