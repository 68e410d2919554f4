"""An executed notebook as one page, with no script and nothing to fetch. The code stays in the notebook."""

import html
from collections.abc import Iterator
from typing import Any, NamedTuple

from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from nbformat import NotebookNode

from reprolib.report.display import prose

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
NOTHING = prose().data


class Passage(NamedTuple):
    """A cell of prose and the outputs that follow it, as HTML."""

    text: str
    outputs: list[str]


def chapter_body(notebook: NotebookNode) -> str:
    markdown = MarkdownIt("commonmark", {"html": False}).enable("table")
    markdown.use(dollarmath_plugin, renderer=_mathml, double_inline=True)
    # A link to another page of the book leads nowhere from here.
    markdown.add_render_rule("link_open", lambda *_: "")
    markdown.add_render_rule("link_close", lambda *_: "")
    return "".join(part for section in _sections(notebook, markdown) for part in _without_gaps(section))


def document(title: str, body: str) -> str:
    return (
        f'<!doctype html>\n<html lang="en"><head><meta charset="utf-8"><title>{html.escape(title)}</title>'
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">'
        f'<meta name="viewport" content="width=device-width, initial-scale=1"><style>{STYLE}</style></head>'
        f"<body><main>{body}</main></body></html>\n"
    )


def _sections(notebook: NotebookNode, markdown: MarkdownIt) -> list[list[Passage]]:
    """The passages under each heading."""
    sections = [[Passage("", [])]]
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            if cell.source.startswith("#"):
                sections.append([])
            sections[-1].append(Passage(markdown.render(cell.source), []))
        outputs = [_shown(output["data"], markdown) for output in cell.get("outputs", []) if "data" in output]
        sections[-1][-1].outputs.extend(outputs)
    return sections


def _without_gaps(section: list[Passage]) -> Iterator[str]:
    """A run of a few models leaves out the prose about results that it does not have."""
    heading, outputs = section[0].text.partition("\n")[0], {output for one in section for output in one.outputs}
    if outputs == {NOTHING}:
        yield from (heading, NOTHING)
        return
    for passage in section:
        if set(passage.outputs) != {NOTHING}:
            yield from (passage.text, *(output for output in passage.outputs if output != NOTHING))
        elif passage is section[0]:
            yield heading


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
