"""Mutations for code in any language: an operator or a literal changed for another of its type."""

from collections.abc import Iterator

from hornet_pipeline.languages.lexical.tokens import Token, tokens

_OPERATORS = {
    "+": "-", "-": "+", "*": "+", "/": "*", "%": "*", "+=": "-=", "-=": "+=", "*=": "+=", "&&": "||", "||": "&&",
    "==": "!=", "!=": "==", "===": "!==", "!==": "===", "<": ">=", ">": "<=", "<=": ">", ">=": "<",
}  # fmt: skip
_WORDS = {"true": "false", "false": "true", "min": "max", "max": "min"}


def flipped_texts(path: str, text: str, lines: range) -> Iterator[str]:
    """The file with one token of these lines changed. The last lines, which give the result, come first."""
    for token in reversed(tokens(path, text)):
        if token.line in lines and text.startswith(token.text, token.start):
            end = token.start + len(token.text)
            # Without spaces it may be a pointer, a type's bracket or half of `++`.
            is_spaced = text[token.start - 1 : token.start] == " " == text[end : end + 1]
            other = _flipped(token, is_spaced)
            if other:
                yield text[: token.start] + other + text[end:]


def _flipped(token: Token, is_spaced: bool) -> str | None:
    if token.kind == "sign":
        return _OPERATORS.get(token.text) if is_spaced else None
    if token.text.isdecimal() and len(token.text) < 10:
        return str(int(token.text) + 1)
    if token.kind == "literal" and token.text[0] in "'\"`" and (len(token.text) > 4 or token.text[0] == '"'):
        return f"{token.text[0]}XX{token.text[1:]}"
    return _WORDS.get(token.text)
