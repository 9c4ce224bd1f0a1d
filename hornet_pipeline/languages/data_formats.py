"""Data files: whether they parse, and their keys."""

import configparser
import json
import re
import tomllib
from collections.abc import Iterator
from typing import Any, ClassVar
from xml.parsers import expat

import yaml

from hornet_pipeline.languages.base import ComparedLines, Invalid, Item, Language, SyntaxProblem

_JSON_EXTRAS = re.compile(r'("(?:\\.|[^"\\])*+")|//[^\n]*|/\*.*?\*/', re.S)
_LAST_COMMA = re.compile(r'("(?:\\.|[^"\\])*+")|,(?=\s*[}\]])')
_TAKES_COMMENTS = re.compile(r"\.jsonc$|(?:[tj]sconfig|eslintrc|babelrc|devcontainer|deno)[^/]*$|\.vscode/")
_TEMPLATE = re.compile(r"(?<!\$)\{\{|\{%|<%")
_DEEPEST_KEY = 12


class DataFormat(Language):
    compared_lines: ClassVar[ComparedLines] = "tail"

    def load(self, text: str) -> Any:
        """Dicts, lists and scalars. Raises Invalid."""
        raise NotImplementedError

    def syntax_error(self, text: str) -> SyntaxProblem | None:
        try:
            self.load(text)
        except Invalid as error:
            return error.problem
        except RecursionError:
            return SyntaxProblem(1, "nested too deeply")
        return None

    def broken_by(self, path: str, before: str, after: str) -> SyntaxProblem | None:
        is_new_template = not before and _TEMPLATE.search(after) and "template" in path
        if is_new_template or not (before or after).strip():
            return None
        return super().broken_by(path, before, after)

    def contents(self, path: str, text: str) -> list[Item]:
        try:
            return list(_items(self.load(text), "", 0))
        except (Invalid, RecursionError):
            return []


def _items(value: Any, owner: str, depth: int) -> Iterator[Item]:
    """Entries of a list all have one name, so that only their number matters."""
    if depth > _DEEPEST_KEY:
        return
    if isinstance(value, dict):
        for key, inner in value.items():
            body = repr(inner)
            is_stub = inner in (None, "...", "TODO")
            item = Item(str(key), "key", _words([key, inner]), body, owner, is_stub=is_stub)
            yield item
            yield from _items(inner, item.full_name, depth + 1)
    elif isinstance(value, list):
        for inner in value:
            item = Item("[]", "entry", _words(inner), repr(inner), owner)
            yield item
            yield from _items(inner, item.full_name, depth + 1)


def _words(value: Any) -> str:
    """The plain words of its keys and strings, one a line: how else it is spelt in the file is not known."""
    if isinstance(value, dict):
        return _words(list(value.items()))
    if isinstance(value, list | tuple):
        return "\n".join(map(_words, value))
    return "\n".join(re.findall(r"[A-Za-z]+", value)) if isinstance(value, str) else ""


class _StrictJson(DataFormat):
    def load(self, text: str) -> Any:
        try:
            return json.loads(text)
        except json.JSONDecodeError as error:
            raise Invalid(error.lineno, error.msg) from None
        except ValueError as error:
            raise Invalid(1, str(error)) from None


class Json(_StrictJson):
    compared_lines = "none"
    follows_indentation = True

    def load(self, text: str) -> Any:
        """Comments and trailing commas are let through."""
        text = _JSON_EXTRAS.sub(lambda match: match[1] or "\n" * match[0].count("\n"), text)
        return super().load(_LAST_COMMA.sub(lambda match: match[1] or "", text))

    def broken_by(self, path: str, before: str, after: str) -> SyntaxProblem | None:
        was_strict = not before.strip() or not _StrictJson().syntax_error(before)
        problem = super().broken_by(path, before, after)
        if was_strict and not _TAKES_COMMENTS.search(path) and not problem and not self.syntax_error(after):
            return _StrictJson().syntax_error(after)
        return problem


class JsonLines(Language):
    def syntax_error(self, text: str) -> SyntaxProblem | None:
        for number, line in enumerate(text.split("\n"), 1):
            if line.strip() and (problem := _StrictJson().syntax_error(line)):
                return SyntaxProblem(number, problem.message)
        return None


class Notebook(Json):
    def contents(self, path: str, text: str) -> list[Item]:
        """Its cells. Outputs and metadata come and go."""
        if self.syntax_error(text):
            return []
        notebook = self.load(text)
        cells = notebook.get("cells") if isinstance(notebook, dict) else None
        items = []
        for cell in cells if isinstance(cells, list) else ():
            source = cell.get("source") if isinstance(cell, dict) else None
            if source:
                items.append(Item("[]", "entry", _words(source), repr(source), "cells"))
        return items


class Yaml(DataFormat):
    def load(self, text: str) -> Any:
        """Only composed, so that no tag is acted on and no alias is expanded."""
        try:
            documents = [_plain(node, set()) for node in yaml.compose_all(text, yaml.SafeLoader)]
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise Invalid(line, error.problem or "invalid YAML") from None
        except (yaml.YAMLError, ValueError) as error:
            raise Invalid(1, str(error)) from None
        if len(documents) == 1:
            return documents[0]
        return documents


def _plain(node: yaml.Node, seen: set[int]) -> Any:
    if isinstance(node, yaml.ScalarNode):
        return node.value or (None if node.style is None else "")
    if id(node) in seen:
        return "*"
    seen.add(id(node))
    if isinstance(node, yaml.MappingNode):
        return {str(_plain(key, seen)): _plain(value, seen) for key, value in node.value}
    return [_plain(inner, seen) for inner in node.value]


class Toml(DataFormat):
    def load(self, text: str) -> Any:
        try:
            return tomllib.loads(text)
        except ValueError as error:
            line = re.search(r"line (\d+)", str(error))
            message = str(error).partition(" (at")[0]
            raise Invalid(int(line[1]) if line else text.count("\n"), message) from None


class Ini(DataFormat):
    def load(self, text: str) -> Any:
        parser = configparser.RawConfigParser(strict=False, default_section="\0")
        try:
            # Many programs take keys above the first section.
            parser.read_string(f"[\1]\n{text}")
        except configparser.ParsingError as error:
            raise Invalid(error.errors[0][0] - 1, "neither a section nor a key with a value") from None
        except configparser.Error as error:
            raise Invalid(1, error.message) from None
        sections = {name: dict(parser[name]) for name in parser.sections()}
        return {**sections.pop("\1"), **sections}

    def broken_by(self, path: str, before: str, after: str) -> SyntaxProblem | None:
        """There are too many dialects to judge a new file."""
        return super().broken_by(path, before, after) if before else None


class Xml(DataFormat):
    compared_lines = "all"

    def load(self, text: str) -> Any:
        """Each element is a key, under its `name`, `id` or the like if it has one."""
        stack: list[dict[str, Any]] = [{}]

        def start(tag: str, attributes: dict[str, str]) -> None:
            element: dict[str, Any] = {}
            for attribute in ("name", "id", "key", "Include"):
                if attribute in attributes:
                    tag = f"{tag} {attributes[attribute]}"
                    break
            stack[-1].setdefault(tag, []).append(element)
            stack.append(element)

        parser = expat.ParserCreate("utf-8")
        parser.StartElementHandler = start
        parser.EndElementHandler = lambda tag: stack.pop()
        # With a default handler, entities are not expanded.
        parser.DefaultHandler = lambda data: None
        try:
            parser.Parse(text.encode(errors="replace"), True)
        except expat.ExpatError as error:
            raise Invalid(error.lineno, expat.ErrorString(error.code)) from None
        return stack[0]
