"""Python as a `Language`. Each answer is worked out by a module beside this one."""

import ast
from collections.abc import Callable, Iterator, Set

from hornet_pipeline.errors import Refused
from hornet_pipeline.languages.base import ExitProbe, Item, Language, Part, SyntaxProblem, remembered
from hornet_pipeline.languages.grammar import ParsedLanguage
from hornet_pipeline.languages.python import (
    blocks,
    contents,
    function_heads,
    gaming,
    illustrations,
    scopes,
    syntax,
    tests,
)
from hornet_pipeline.languages.python.merge import merged_by_definition
from hornet_pipeline.languages.python.statements import statements_of
from hornet_pipeline.languages.splicing.splicer import without
from hornet_pipeline.source.tree import Tree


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
        found = contents.comments(text)
        return super().comments(text) if found is None else found

    def may_have_comment(self, line: str, is_wanted: Callable[[str], bool]) -> bool:
        return "#" in line and is_wanted(line[line.index("#") :])

    def code(self, text: str) -> str | None:
        module = syntax.parse_python(text)
        return ast.dump(module) if module else None

    @remembered(4)
    def parts(self, text: str) -> list[Part]:
        module = syntax.parse_python(text)
        return contents.parts(module) if module else Language.parts(self, text)

    def imports(self, path: str, text: str) -> Iterator[str]:
        yield from contents.imports(path, text)
        yield from super().imports(path, text)

    def write(self, path: str, text: str, block: str, *, excerpted: bool, leaving: Set[str]) -> str:
        return blocks.written(self, path, text, block, excerpted=excerpted, leaving=leaving)

    def remove(self, path: str, text: str, name: str) -> str | None:
        statements = statements_of(text)
        if statements is None:
            raise Refused("unmergeable", path=path)
        return without(statements, name, filler=self.grammar.empty_statement)

    def merge(self, path: str, base: str, ours: str, theirs: str) -> str | None:
        return merged_by_definition(path, base, ours, theirs)

    def is_illustration(self, path: str, text: str, block: str, tag: str) -> bool:
        return illustrations.is_illustration(path, text, block, tag)

    def head_lines(self, function: str) -> int | None:
        return function_heads.head_lines(function)

    def function_head(self, text: str, name: str) -> str | None:
        return function_heads.function_head(text, name)

    def without_head(self, text: str, name: str) -> str:
        return function_heads.without_head(text, name)

    def is_stub(self, text: str, name: str) -> bool:
        return function_heads.is_stub(text, name)

    def trick(self, old: str, new: str) -> str | None:
        return gaming.trick(old, new)

    def has_new_leftover(self, old: str, new: str) -> bool:
        return scopes.has_new_leftover(old, new)

    def documented_results(self, function: str) -> dict[str, str]:
        return contents.documented_results(function)

    def exit_probe(self, tree: Tree, path: str, added: str) -> ExitProbe | None:
        return gaming.exit_probe(tree, path, added)

    def defined_tests(self, path: str, text: str) -> set[str]:
        return tests.defined_tests(path, text)

    def functions(self, text: str) -> dict[str, list[str]]:
        return tests.functions(text)
