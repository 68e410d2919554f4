"""Drop Thebe's scripts. Jupyter Book adds them twice even with Thebe off, which is an error in the console."""

from typing import Any

from sphinx.application import Sphinx


def drop_scripts(app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    scripts = context["script_files"]
    scripts[:] = [one for one in scripts if "thebe" not in f"{one.filename}{one.attributes.get('body')}"]


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("html-page-context", drop_scripts)
    return {"parallel_read_safe": True}
