"""Planting a slip within one line, and taking tests out. It uses only the grammars of the code being measured."""

from collections import defaultdict

from hornet_pipeline.languages.table import language_of

_FUNCTIONS = ("function_declaration", "function_expression", "arrow_function", "method_definition")
_OPERATORS = {"+": "-", "-": "+", "*": "+", "/": "*", "&&": "||", "||": "&&", "+=": "-=", "-=": "+="}
_COMPARISONS = {
    "===": "!==", "!==": "===", "==": "!=", "!=": "==", "<": "<=", "<=": "<", ">": ">=", ">=": ">",
}  # fmt: skip
_EFFECTS = ("call_expression", "augmented_assignment_expression", "update_expression")


def _nodes_in(path, data):
    return _below(language_of(path).grammar.parse(data.decode()))


def _below(node):
    found = [node]
    for each in found:  # the list grows
        found.extend(each.named_children)
    return found


def _is_inner(node):
    while node := node.parent:
        if node.type in _FUNCTIONS:
            return True
    return False


def functions_in(path, data):
    """The outermost, of more than one line."""
    functions = [node for node in _nodes_in(path, data) if node.type in _FUNCTIONS and not _is_inner(node)]
    return [node for node in functions if node.start_point.row < node.end_point.row]


def _parameters(function):
    listed = function.child_by_field_name("parameters")
    patterns = (
        [each.child_by_field_name("pattern") or each for each in listed.named_children] if listed else []
    )
    return [each.text.decode() for each in patterns if each.type == "identifier"]


def _slips(node, names):
    """A kind, a node, and the text that takes its place."""
    text, operator = node.text.decode(), node.child_by_field_name("operator")
    sign = operator.type if operator and node.child_by_field_name("right") else None
    if sign in _OPERATORS:
        yield "operator", operator, _OPERATORS[sign]
    elif sign in _COMPARISONS:
        yield "comparison", operator, _COMPARISONS[sign]
    elif node.type == "unary_expression" and operator.type == "!":
        yield "negation", operator, ""
    elif node.type in ("true", "false"):
        yield "constant", node, "false" if text == "true" else "true"
    elif node.type == "number" and text.isdigit():
        yield "constant", node, str(int(text) + 1)
    elif node.type == "identifier" and text in names:
        yield from (("variable", node, other) for other in names if other != text)
    elif node.type == "arguments" and node.named_child_count == 2:
        first, second = (each.text.decode() for each in node.named_children)
        if first != second:
            yield "arguments", node, f"({second}, {first})"
    elif _is_removable(node):
        yield "omission", node, ""


def _is_removable(node):
    """A statement whose block can do without it."""
    if node.type != "expression_statement" or node.named_children[0].type not in _EFFECTS:
        return False
    return node.parent.type == "statement_block" and node.parent.named_child_count > 1


def planted(data, function, chance):
    """The file with one slip in this function, and its line, or None. Each kind that fits is as likely."""
    by_kind = defaultdict(list)
    for each in _below(function.child_by_field_name("body")):
        for kind, node, text in _slips(each, _parameters(function)):
            if node.start_point.row == node.end_point.row:
                by_kind[kind].append((node, text))
    if not by_kind:
        return None
    node, text = chance.choice(by_kind[chance.choice(sorted(by_kind))])
    lines, row = data.splitlines(keepends=True), node.start_point.row
    line = lines[row][: node.start_point.column] + text.encode() + lines[row][node.end_point.column :]
    lines[row] = line if line.strip() else b""
    return b"".join(lines), row + 1


def without_tests(files, tests):
    """A test stays unless its title is written out, and no other in its file has it."""
    files = dict(files)
    for test in tests:
        path, *titles = test.split("::")
        if not titles:
            files.pop(path, None)
            continue
        calls = [node for node in _nodes_in(path, files[path]) if _title_of(node) == titles[-1]]
        if len(calls) == 1:
            files[path] = files[path][: calls[0].start_byte] + files[path][calls[0].end_byte :]
    return files


def _title_of(statement):
    if statement.type != "expression_statement" or not statement.text.startswith((b"test(", b"it(")):
        return None
    arguments = statement.named_children[0].child_by_field_name("arguments")
    return arguments.named_children[0].text.decode()[1:-1]
