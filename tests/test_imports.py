"""Data flows one way: papers import tasks, tasks know no paper, and the engine knows neither."""

import ast

import pytest

from reprolib.models.user_code import PACKAGE

BASICS = {"errors", "progress", "seeds", "storage"}
LAYERS = ["data", "metrics", "models", "nn", "registry", "study", "report", "tasks", "papers", "testing", "cli"]
MAY_IMPORT = dict.fromkeys([*BASICS, "__init__"], BASICS) | {
    name: {*BASICS, *LAYERS[: n + 1]} for n, name in enumerate(LAYERS)
}
MAY_IMPORT["registry"].add("study")  # for its annotations; it reaches a paper or a task only by name


def forbidden(module, source):
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += ["reprolib.relative" if node.level else f"{node.module}.{alias.name}" for alias in node.names]
    _, layer, *within = module.split(".")
    imported = [name.split(".")[1:] for name in names if name.startswith("reprolib.")]
    siblings = {path[1] for path in imported if path[0] == layer and layer in ("tasks", "papers")} - {*within[:1]}
    return {path[0] for path in imported} - MAY_IMPORT[layer] | siblings


def test_every_module_keeps_to_its_layer():
    sources = {
        ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts): file.read_text(encoding="utf-8")
        for file in PACKAGE.rglob("*.py")
    }
    assert len(sources) > 100
    assert {module: found for module, source in sources.items() if (found := forbidden(module, source))} == {}


@pytest.mark.parametrize(
    ("module", "source", "found"),
    [
        ("reprolib.papers.dae.model", "from reprolib.papers.health.model import Health", "health"),
        ("reprolib.tasks.links.task", "from reprolib.papers.cprfa import model", "papers"),
        ("reprolib.study.engine", "def late():\n    from reprolib import tasks", "tasks"),
        ("reprolib.data.files", "import reprolib.study.cache", "study"),
        ("reprolib.papers.dae.model", "from ..health import model", "relative"),
    ],
)
def test_a_breach_is_found(module, source, found):
    assert forbidden(module, source) == {found}
