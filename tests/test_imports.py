"""Data flows one way, and the papers know nothing of each other."""

import ast

import pytest

from reprolib.chapters import CHAPTERS
from reprolib.study.fingerprint import SOURCES

BASICS = {"adam", "errors", "progress", "seeds", "stacking", "storage", "training"}
LAYERS = ["data", "metrics", "models", "study"]
MAY_IMPORT = {
    **dict.fromkeys(BASICS, BASICS),
    "data": {*BASICS, "data"},
    "metrics": {*BASICS, "metrics"},
    "models": {*BASICS, *LAYERS[:3]},
    "study": {*BASICS, *LAYERS},
    **{chapter: {*BASICS, *LAYERS, chapter} for chapter in CHAPTERS},
}
# These reach a paper only by its name, through `chapters`.
ON_TOP = {"__init__", "book", "chapters", "checking", "cli", "loading", "running", "verifying"}
MAY_IMPORT |= {name: {*BASICS, *LAYERS, *ON_TOP, "load"} for name in ON_TOP}


def forbidden(module, source):
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            # The cache's fingerprint cannot follow a relative import.
            names += ["reprolib.relative" if node.level else f"{node.module}.{alias.name}" for alias in node.names]
    if module != "reprolib.chapters" and "importlib.import_module" in names:
        return {"import_module"}
    return {name.split(".")[1] for name in names if name.startswith("reprolib.")} - MAY_IMPORT[module.split(".")[1]]


def test_every_module_keeps_to_its_layer():
    assert len(SOURCES) > 100
    assert {module: found for module, source in SOURCES.items() if (found := forbidden(module, source))} == {}


@pytest.mark.parametrize(
    ("module", "source", "found"),
    [
        ("reprolib.dae.model", "from reprolib.health.model import Health", "health"),
        ("reprolib.study.plots", "def late():\n    from reprolib import cprfa", "cprfa"),
        ("reprolib.data.files", "import reprolib.study.cache", "study"),
        ("reprolib.models.state", "from reprolib.chapters import part_of", "chapters"),
        ("reprolib.dae.model", "from ..health import model", "relative"),
    ],
)
def test_a_breach_is_found(module, source, found):
    assert forbidden(module, source) == {found}
