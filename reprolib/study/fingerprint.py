"""A hash of just the code that a function or class depends on."""

import ast
import hashlib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).parents[1]
# Read on import, so that a file edited during a run cannot label the old code's results as its own.
SOURCES = {
    ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts): file.read_text(encoding="utf-8")
    for file in PACKAGE.rglob("*.py")
}


@cache
def fingerprint(definition: Any) -> str:
    return hash_definition(SOURCES, definition.__module__, definition.__qualname__.split(".")[0])


def hash_definition(sources: Mapping[str, str], module: str, name: str) -> str:
    """Hash a top-level name and all that it names in turn. Comments, docstrings and layout do not count."""
    if name not in _top_level(sources[module]):
        raise KeyError(f"{module} does not define {name}")
    code, seen, pending = set(), set(), [(module, name)]
    while pending:
        module, name = place = pending.pop()
        if place in seen:
            continue
        seen.add(place)
        if (submodule := f"{module}.{name}") in sources:
            pending += [(submodule, member) for member in _top_level(sources[submodule])]
        elif module in sources:
            node = _top_level(sources[module]).get(name)
            if isinstance(node, tuple):
                pending.append(node)
            elif node is not None:
                code.add(ast.unparse(node))
                pending += [(module, used.id) for used in ast.walk(node) if isinstance(used, ast.Name)]
    return hashlib.sha256("\n".join(sorted(code)).encode()).hexdigest()


@cache
def _top_level(source: str) -> dict[str, ast.stmt | tuple[str, str]]:
    """Each name's definition, or the module and name that it is imported from."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and ast.get_docstring(node):
            node.body = node.body[1:] or [ast.Pass()]
    names: dict[str, ast.stmt | tuple[str, str]] = {}
    for statement in tree.body:
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            names[statement.name] = statement
        elif isinstance(statement, ast.ImportFrom):
            names |= {alias.asname or alias.name: (statement.module or "", alias.name) for alias in statement.names}
        elif isinstance(statement, ast.Assign | ast.AnnAssign):
            stored = (n for n in ast.walk(statement) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store))
            names |= {target.id: statement for target in stored}
    return names
