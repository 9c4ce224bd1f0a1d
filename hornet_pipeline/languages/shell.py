"""Shell scripts, in POSIX sh and bash.

They have a parser of their own: tree-sitter's grammar refuses one real script in thirty, and accepts a stray
`fi`. This one reads how commands nest, and takes what either shell would.
"""

import re
from bisect import bisect_left
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from hornet_pipeline.languages.base import Definition, Invalid, Item, Language, SyntaxProblem, uncrowded

_SHEBANG = re.compile(r"#! *\S*/(?:env +(?:-\S+ +)*)?(?:ba|da|a)?sh\b")
_BLANKS = re.compile(r"(?:[ \t\r]|\\\n|#.*)*+")
_OPERATOR = re.compile(r"&>>?|<<[<-]?|<[&>]|>[>&|]|[<>](?!\()|&&|\|[|&]|;;&?|;&|[;&|()\n]")
_SUBSCRIPT = re.compile(r"\w*\[[^\]\n'\"`]*\](?=\+?=)")
_PLAIN = re.compile(r"[^ \t\r\n;&|()<>\\'\"`$]*")
_DEFAULT_VALUE = re.compile(r"\w+:?[-=+?]")
_CONTROL = frozenset({"", "\n", ";", "&", "&&", "||", "|", "|&", ";;", ";&", ";;&", "(", ")"})
_CLOSERS = frozenset({"", ")", "}", "then", "elif", "else", "fi", "do", "done", "esac", ";;", ";&", ";;&"})
_OPENERS = frozenset({"(", "{", "[[", "if", "while", "until", "for", "select", "case"})
_REDIRECTION = re.compile(r"&?[<>][<>&|-]*")
_DESCRIPTOR = re.compile(r"(?:\d+|\{\w+\})(?=[<>](?!\())")
# For each kind of quoted or bracketed text: its end, or something nested in it.
_INSIDE = {
    "'": re.compile(r"(?P<end>')"),
    "$'": re.compile(r"(?P<end>')|\\"),
    "`": re.compile(r"(?P<end>`)|\\"),
    '"': re.compile(r'(?P<end>")|[\\`]|\$[({]'),
    "${": re.compile(r"""(?P<end>\})|[\\`'"]|\$[({']"""),
    '"${': re.compile(r"""(?P<end>\})|[\\`"]|\$[({]"""),
    "$[": re.compile(r"""(?P<end>\])|[\\`'"]|\$[({]"""),
    "(": re.compile(r"""(?P<end>\))|[\\`'"(]|\$[({']"""),
    "[[": re.compile(r"""(?P<end>(?<=[\s)])\]\](?![^\s;&|)<>]))|[\\`'"]|\$[({']|(?<=\s)# .*"""),
}
_NESTED = re.compile(r"""[\\`'"]|\$[({\['$]|[<>]\(|(?<==)\(|(?<=[?*+@!])\(|\$""")


@dataclass(frozen=True)
class Shell(Language):
    needs_shebang: bool = False
    """For files whose names do not say what they are."""

    def syntax_error(self, text: str) -> SyntaxProblem | None:
        is_script = _SHEBANG.match(text) or not (self.needs_shebang or text.startswith("#!"))
        return _Parser(text).parse() if is_script else None

    def definitions(self, text: str) -> list[Definition]:
        items = self.contents("", text)
        return uncrowded(Definition(item.name, "function", item.first, item.last) for item in items)

    def contents(self, path: str, text: str) -> list[Item]:
        if self.needs_shebang and not _SHEBANG.match(text):
            return []
        parser = _Parser(text)
        parser.parse()
        return parser.functions


class _Parser:
    """Recursive descent. `token` lies between `start` and `at`, and is empty at the end of the text."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.token = ""
        self.start = self.at = self.previous_end = 0
        self.line_breaks = [match.start() for match in re.finditer("\n", text)]
        self.here_documents: list[re.Pattern[str]] = []
        """How each one that is announced on this line will end."""
        self.functions: list[Item] = []
        self.tried_as_arithmetic: set[int] = set()
        """In vain. Trying again would double the work for each level of nesting."""

    def parse(self) -> SyntaxProblem | None:
        try:
            self._advance()
            self._commands(may_be_empty=True)
            if self.token:
                raise self._unexpected()
        except Invalid as invalid:
            return invalid.problem
        except RecursionError:
            return None
        return None

    def _line_at(self, offset: int) -> int:
        return bisect_left(self.line_breaks, min(offset, len(self.text) - 1)) + 1

    # Commands

    def _commands(self, *, may_be_empty: bool = False) -> None:
        self._skip_line_breaks()
        if self.token in _CLOSERS and not may_be_empty:
            raise self._unexpected()
        while self.token not in _CLOSERS:
            self._command()
            while self._take("|", "|&", "&&", "||"):
                self._skip_line_breaks()
                self._command()
            if not self._take(";", "&", "\n") and self.token not in _CLOSERS:
                raise self._unexpected()
            self._skip_line_breaks()

    def _command(self) -> None:
        while self._take("!", "time"):
            self._take("-p")
            if self.token in ("", ";", "\n"):
                return
        start = self.start
        if self._take("coproc") and self.token not in _OPENERS:
            self._word()
            if self.token not in _OPENERS:
                self._arguments()
                return
        if self.token in _OPENERS:
            self._compound()
            while self._take_redirection():
                pass
        elif self._take("function"):
            name = self._word()
            if self.token == "(" and self.text[self.at : self.at + 80].lstrip().startswith(")"):
                self._advance()
                self._advance()
            self._function(name, start)
        elif self.token in _CLOSERS:
            raise self._unexpected()
        elif self._take_redirection():
            self._arguments()
        else:
            name = self._word()
            if self._take("("):
                self._expect(")")
                self._function(name, start)
            else:
                self._arguments()

    def _arguments(self) -> None:
        while self.token not in _CONTROL:
            if not self._take_redirection():
                self._advance()

    def _words(self) -> None:
        while self.token == "\n" or self.token not in _CONTROL:
            self._advance()

    def _function(self, name: str, start: int) -> None:
        self._skip_line_breaks()
        body_start, outer = self.start, len(self.functions)
        self._command()
        end = self.previous_end
        text, body = self.text[start:end], self.text[body_start:end]
        is_stub = re.sub(r"#.*|[\s;{}()]", "", body) in (":", "true", "return")
        first, last = self._line_at(start), self._line_at(end)
        # What it defines is local to it.
        self.functions[outer:] = [Item(name, "function", text, body, is_stub=is_stub, first=first, last=last)]

    def _compound(self) -> None:
        if self._take_arithmetic():
            return
        if self.token == "[[":
            self._skip_to_end_of("[[")
            self._advance()
        elif self._take("("):
            self._commands_until(")")
        elif self._take("{"):
            self._commands_until("}")
        elif self._take("if"):
            self._if()
        elif self._take("case"):
            self._case()
        elif self._take("for", "select"):
            self._for()
        else:
            self._expect("while", "until")
            self._commands_until("do")
            self._commands_until("done")

    def _commands_until(self, *closers: str) -> str:
        self._commands()
        return self._expect(*closers)

    def _if(self) -> None:
        closer = "elif"
        while closer == "elif":
            self._commands_until("then")
            closer = self._commands_until("fi", "elif", "else")
        if closer == "else":
            self._commands_until("fi")

    def _for(self) -> None:
        if not self._take_arithmetic():
            self._word()
            self._skip_line_breaks()
            if self._take("in"):
                self._arguments()
        self._take(";")
        self._skip_line_breaks()
        self._commands_until("done" if self._expect("do", "{") == "do" else "}")

    def _case(self) -> None:
        self._word()
        self._skip_line_breaks()
        self._expect("in")
        self._skip_line_breaks()
        while self.token not in ("esac", ""):
            self._take("(")
            self._word()
            while self._take("|"):
                self._word()
            self._expect(")")
            self._commands(may_be_empty=True)
            if not self._take(";;", ";&", ";;&"):
                break
            self._skip_line_breaks()
        self._expect("esac")

    def _take_arithmetic(self) -> bool:
        """Two brackets may also open two subshells."""
        if self.token != "(" or not self._skip_arithmetic():
            return False
        self._advance()
        return True

    def _take_redirection(self) -> bool:
        operator = self.token
        if not _REDIRECTION.fullmatch(operator):
            return False
        self._advance()
        if operator in ("<<", "<<-"):
            end = re.escape(re.sub(r"""['"\\]""", "", self.token))
            tabs = r"\t*" if operator == "<<-" else ""
            self.here_documents.append(re.compile(rf"^{tabs}{end}(?:\r?$|(?=\)))", re.M))
        self._word()
        return True

    # Tokens

    def _take(self, *tokens: str) -> bool:
        if self.token not in tokens:
            return False
        self._advance()
        return True

    def _expect(self, *tokens: str) -> str:
        token = self.token
        if not self._take(*tokens):
            raise self._unexpected(f", where `{tokens[0]}` is missing")
        return token

    def _word(self) -> str:
        word = self.token
        if word in _CONTROL or _REDIRECTION.fullmatch(word):
            raise self._unexpected()
        self._advance()
        return word

    def _skip_line_breaks(self) -> None:
        while self._take("\n"):
            pass

    def _unexpected(self, detail: str = "") -> Invalid:
        found = {"": "end of file", "\n": "end of line"}.get(self.token, f"`{self.token[:40]}`")
        return Invalid(self._line_at(self.start), f"unexpected {found}{detail}")

    def _advance(self) -> None:
        previous_end = self.at
        if self.token == "\n":
            self._skip_here_documents()
        self._skip(_BLANKS)
        self._skip(_DESCRIPTOR)
        start = self.at
        if not self._skip(_OPERATOR):
            self._skip(_SUBSCRIPT)
            self._skip(_PLAIN)
            while opener := self._skip(_NESTED):
                is_array = opener == "(" and self.text[self.at - 2] == "="
                self._skip_to_end_of("=(" if is_array else opener)
                self._skip(_PLAIN)
        self.token = self.text[start : self.at].replace("\\\n", "")
        self.start, self.previous_end = start, previous_end

    def _skip(self, pattern: re.Pattern[str]) -> str:
        match = pattern.match(self.text, self.at)
        if match is None:
            return ""
        self.at = match.end()
        return match[0]

    def _skip_here_documents(self) -> None:
        for pattern in self.here_documents:
            end = pattern.search(self.text, self.at)
            self.at = end.end() if end else len(self.text)
        self.here_documents = []

    def _skip_to_end_of(self, opener: str) -> None:
        """From just after what opens a quotation, an expansion or an escape."""
        if opener == "\\":
            self.at = min(self.at + 1, len(self.text))
        elif opener == "=(":
            self._skip_bracketed(self._words)
        elif opener in ("$(", "<(", ">("):
            if not self._skip_arithmetic():
                self._skip_bracketed(lambda: self._commands(may_be_empty=True))
        elif opener in _INSIDE:
            start = self.at - 1
            while found := _INSIDE[opener].search(self.text, self.at):
                self.at = found.end()
                if found["end"]:
                    return
                # In "${name:-don't}", the apostrophe quotes nothing.
                is_quoted_default = opener == '"' and _DEFAULT_VALUE.match(self.text, self.at)
                self._skip_to_end_of('"${' if found[0] == "${" and is_quoted_default else found[0])
            raise Invalid(self._line_at(start), f"this {opener} is never closed")

    def _skip_arithmetic(self) -> bool:
        """From just after the first bracket of `((...))`. If it is something else, nothing is skipped."""
        start = self.at
        if self.text.startswith("(", start) and start not in self.tried_as_arithmetic:
            self.at += 1
            with suppress(Invalid):
                self._skip_to_end_of("(")
                if self.text.startswith(")", self.at):
                    self.at += 1
                    return True
            self.tried_as_arithmetic.add(start)
        self.at = start
        return False

    def _skip_bracketed(self, read_inside: Callable[[], None]) -> None:
        """An array or a command substitution, in the middle of a word."""
        outer = self.token, self.here_documents
        self.token, self.here_documents = "(", []
        self._advance()
        read_inside()
        if self.token != ")":
            raise self._unexpected(", where `)` is missing")
        self.token, self.here_documents = outer[0], outer[1] + self.here_documents
