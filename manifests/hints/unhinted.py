"""Fails if a function in the given file lacks a type hint."""

import ast
import sys
from pathlib import Path

lacking = []
for node in ast.walk(ast.parse(Path(sys.argv[1]).read_text())):
    if isinstance(node, ast.FunctionDef):
        lacking += [
            f"{node.name}: {arg.arg} has no type hint" for arg in node.args.args if not arg.annotation
        ]
        lacking += [f"{node.name}: the result has no type hint"] if not node.returns else []
sys.exit("\n".join(lacking) or None)
