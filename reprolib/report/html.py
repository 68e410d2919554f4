"""An executed notebook as one page, with no script and nothing to fetch. The code stays in the notebook."""

import html
from typing import Any

from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from nbformat import NotebookNode

STYLE = """
body { font: 16px/1.55 system-ui, sans-serif; color: #222; background: white; max-width: 58rem; margin: 2rem auto;
  padding: 0 1rem }
h2 { margin-top: 2.2rem; border-bottom: 1px solid #ddd }
img { max-width: 100% }
pre, .reprolib-table, .math.block, main > table { display: block; overflow-x: auto; margin: 1rem 0 }
pre { background: #f5f5f5; padding: 0.7rem; font-size: 13px }
table { border-collapse: collapse; font-size: 14px }
th, td { text-align: left; vertical-align: top; padding: 0.2rem 0.6rem; border-bottom: 1px solid #e4e4e4 }
"""
POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def page(notebook: NotebookNode) -> str:
    markdown = MarkdownIt("commonmark", {"html": False}).enable("table")
    markdown.use(dollarmath_plugin, renderer=_mathml, double_inline=True)
    # A link to another page of the book leads nowhere from here.
    markdown.add_render_rule("link_open", lambda *_: "")
    markdown.add_render_rule("link_close", lambda *_: "")
    parts = []
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            parts.append(markdown.render(cell.source))
        parts += [_shown(output["data"], markdown) for output in cell.get("outputs", []) if "data" in output]
    title = html.escape(notebook.cells[0].source.partition("\n")[0].lstrip("# "))
    return (
        f'<!doctype html>\n<html lang="en"><head><meta charset="utf-8"><title>{title}</title>'
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">'
        f'<meta name="viewport" content="width=device-width, initial-scale=1"><style>{STYLE}</style></head>'
        f"<body><main>{''.join(parts)}</main></body></html>\n"
    )


def _mathml(tex: str, options: dict[str, Any]) -> str:
    return convert(tex, display="block" if options["display_mode"] else "inline")


def _shown(data: dict[str, str], markdown: MarkdownIt) -> str:
    if "image/png" in data:
        return f'<p><img alt="A figure of this section" src="data:image/png;base64,{data["image/png"]}"></p>'
    if "text/html" in data:
        return data["text/html"]  # from `display` or pandas, which escape what they are given
    if "text/markdown" in data:
        return markdown.render(data["text/markdown"])
    return f"<pre>{html.escape(data['text/plain'])}</pre>"
