"""Python as a `Language`. The longer answers are worked out by the modules beside this one."""

import ast
import io
import posixpath
import re
import textwrap
import tokenize
from collections.abc import Iterator, Set
from pathlib import PurePosixPath

from hornet_pipeline.errors import Refused
from hornet_pipeline.languages.base import ExitProbe, Item, Language, Part, SyntaxProblem, remembered
from hornet_pipeline.languages.grammar import ParsedLanguage
from hornet_pipeline.languages.python import blocks, contents, gaming, scopes, syntax, tests
from hornet_pipeline.languages.python.missing_imports import import_for
from hornet_pipeline.languages.python.scopes import FunctionNode
from hornet_pipeline.languages.python.slips import PythonSlips
from hornet_pipeline.languages.python.statements import statements_of
from hornet_pipeline.languages.slips import Slips
from hornet_pipeline.languages.splicing.splicer import without
from hornet_pipeline.source.text import split_lines
from hornet_pipeline.source.tree import Tree

_IMPORT = re.compile(r"^\s*(?:from (\.*)([\w.]*) import (\([^)]*\)|[\w, ]*)|import ([\w.]+))", re.M)
_NO_CODE = re.compile(r"(pass|\.\.\.)$|raise NotImplementedError\b")
_WORTHWHILE_HEAD = 120
"""Characters of signature and docstring."""


class Python(ParsedLanguage):
    merges_definitions = True
    runs_examples = True
    lists_tests = True
    innermost_frame_last = True

    def syntax_error(self, text: str) -> SyntaxProblem | None:
        """The compiler is stricter than the grammar, and says what is wrong."""
        return syntax.syntax_error(text)

    def contents(self, path: str, text: str) -> list[Item]:
        return contents.contents(path, text)

    def comments(self, text: str) -> dict[int, str]:
        if "#" not in text:
            return {}
        try:
            tokens = list(tokenize.generate_tokens(io.StringIO(text).readline))
        except (tokenize.TokenError, SyntaxError, ValueError, SystemError):
            return super().comments(text)
        return {token.start[0] - 1: token.string for token in tokens if token.type == tokenize.COMMENT}

    def code(self, text: str) -> str | None:
        module = syntax.parse_afresh(text)
        if module is None:
            return None
        for node in ast.walk(module):
            match node:
                case ast.Expr(ast.Constant(str(words)) as docstring):
                    docstring.value = " ".join(words.split())
        return ast.dump(module)

    @remembered(4)
    def parts(self, text: str) -> list[Part]:
        module = syntax.parse_python(text)
        return contents.parts(module) if module else Language.parts(self, text)

    def imports(self, path: str, text: str) -> Iterator[str]:
        folder = posixpath.dirname(path) or "."
        tops = list(dict.fromkeys([".", "src", *map(str, PurePosixPath(path).parents)]))
        for dots, package, names, module in _IMPORT.findall(text):
            stem = (package or module).replace(".", "/")
            bases = [folder + "/.." * (len(dots) - 1)] if dots else tops
            endings = [".py", "/__init__.py", *(f"/{name}.py" for name in re.findall(r"\w+", names))]
            for base in bases:
                yield from (posixpath.normpath(f"{base}/{stem}{ending}") for ending in endings)
        yield from super().imports(path, text)

    def write(self, path: str, text: str, block: str, *, excerpted: bool, leaving: Set[str]) -> str:
        return blocks.written(self, path, text, block, excerpted=excerpted, leaving=leaving)

    def remove(self, path: str, text: str, name: str) -> str | None:
        statements = statements_of(text)
        if statements is None:
            raise Refused("unmergeable", path=path)
        return without(statements, name, filler=self.grammar.empty_statement)

    def is_illustration(self, path: str, text: str, block: str, tag: str) -> bool:
        return blocks.is_illustration(path, text, block, tag)

    def head_lines(self, function: str) -> int | None:
        """Decorators, the signature and the docstring."""
        statements = statements_of(function, indented=True)
        if not statements or not isinstance(node := statements[0].node, FunctionNode):
            return None
        body = node.body[1:] if ast.get_docstring(node) is not None else node.body
        if not body or body[0].lineno == node.lineno:
            return None
        return scopes.first_line(body[0]) - 1

    def with_imports(self, tree: Tree, path: str, text: str, names: Set[str]) -> str:
        module = syntax.parse_python(tree.text(path) or "") if names else None
        found = (
            [import_for(name, tree, path, text) for name in sorted(names - scopes.bound(module))]
            if module
            else []
        )
        block = "".join(f"{line}\n" for line in found if line)
        return self.write(path, text, block, excerpted=True, leaving=set()) if block else text

    def function_head(self, text: str, name: str) -> str | None:
        named = _named(text, name)
        if len(named) != 1:
            return None
        start, node = named[0]
        docstring, *body = node.body
        shares_a_line = docstring.lineno == node.lineno or (body and body[0].lineno == docstring.end_lineno)
        if ast.get_docstring(node) is None or shares_a_line:
            return None
        head = "\n".join(split_lines(text)[start : docstring.end_lineno]).rstrip()
        return head if len(head) >= _WORTHWHILE_HEAD else None

    def without_head(self, text: str, name: str) -> str:
        """A stub is left out whole, since a small model that has seen one tends to write it again."""
        start, node = _named(text, name)[0]
        first, last = node.body[0].lineno - 1, node.body[0].end_lineno
        if self.is_stub(text, name):
            first, last = start, node.end_lineno
        lines = split_lines(text)
        return "\n".join([*lines[:first], *lines[last:]]).strip("\n")

    def is_stub(self, text: str, name: str) -> bool:
        """Whether the function has a docstring and no code yet."""
        bodies = [node.body[1:] for _, node in _named(text, name)]
        return bool(bodies) and all(_NO_CODE.match(ast.unparse(node)) for body in bodies for node in body)

    def trick(self, old: str, new: str) -> str | None:
        return gaming.trick(old, new)

    def slips(self, text: str) -> Slips:
        return PythonSlips(text)

    def documented_results(self, function: str) -> dict[str, str]:
        if ">>>" not in function:
            return {}
        import doctest  # It brings pdb and unittest with it, which most builds can do without.

        module = syntax.parse_python(textwrap.dedent(function))
        node = module.body[0] if module and module.body else None
        if not isinstance(node, ast.FunctionDef):
            return {}
        try:
            examples = doctest.DocTestParser().get_examples(ast.get_docstring(node) or "")
        except ValueError:
            return {}
        found = {}
        for example in examples:
            try:
                if isinstance(ast.parse(example.source, mode="eval").body, ast.Call):
                    result = ast.literal_eval(example.want.partition("```")[0].strip())
                    found[example.source.strip()] = repr(result)
            except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
                continue
        return found

    def exit_probe(self, tree: Tree, path: str, added: str) -> ExitProbe | None:
        return gaming.exit_probe(tree, path, added)

    def defined_tests(self, path: str, text: str) -> set[str]:
        return tests.defined_tests(path, text)

    def functions(self, text: str) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for node in syntax.nodes_in(text):
            if isinstance(node, FunctionNode):
                found.setdefault(node.name, []).append(ast.dump(node))
        return found


def _named(text: str, name: str) -> list[tuple[int, FunctionNode]]:
    """The file's functions of this name, each with its first line, counted from 0."""
    statements = [each for each in statements_of(text) or () if each.name == name]
    return [(each.lines.start, each.node) for each in statements if isinstance(each.node, FunctionNode)]
