"""The pages that ``reprolib run`` leaves beside a run's results."""

import base64
import html
import io
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import nbformat
from matplotlib.figure import Figure

from reprolib.metrics import LOWER_IS_BETTER, in_words
from reprolib.report import plots, summary, tables
from reprolib.report.display import Table, prose
from reprolib.report.html import chapter_body, document
from reprolib.report.notebooks import cleaned, notebook_bytes
from reprolib.study.result_files import CHAPTER, NOTEBOOK, PAGE
from reprolib.study.study import Study
from reprolib.study.task import PROTOCOLS

PROTOCOL_WORDS = {
    "strict": "is the closest to real use, so go by it",
    "paper": "holds data out as the paper did, and its figures do not compare with those of another",
    "cold": "tests on items or users that training never saw",
}


def attach_to_results(notebook: str) -> None:
    """Have ``Study.save`` write the pages too, from the notebook that papermill is saving to this path."""
    Study.attachments.append(partial(pages, Path(notebook)))


def pages(file: Path, study: Study, answer: Sequence[str]) -> dict[str, bytes]:
    """The report and the executed notebook, by file name. On the user's own data the chapter is a separate page."""
    notebook = cleaned(nbformat.read(file, as_version=4))
    title, chapter = f"{study.paper.title} on {study.task.dataset.name}", chapter_body(notebook)
    opening, files = f"<h1>What to use on {html.escape(study.task.dataset.name)}</h1>{prose(*answer).data}", {}
    if study.task.evidence == "own":
        files[CHAPTER] = document(title, chapter)
    files[PAGE] = document(title, opening + ("".join(_own_report(study)) if files else chapter))
    return {name: page.encode() for name, page in files.items()} | {NOTEBOOK: notebook_bytes(notebook)}


def _own_report(study: Study) -> Iterator[str]:
    task, results = study.task, study.results
    metrics = [headline.metric for headline in reversed(task.headlines)]
    protocols = [name for name in dict.fromkeys([*PROTOCOLS, *study.protocols]) if name in study.protocols]
    yield "<h2>Every model</h2>"
    yield prose(
        "These are test figures, with 95% intervals. "
        + " ".join(f"{metric} is {in_words(metric)}." for metric in metrics),
        " ".join(f"The protocol {name} {PROTOCOL_WORDS[name]}." for name in protocols if name in PROTOCOL_WORDS),
    ).data
    if isinstance(figure := plots.comparison(results, metrics, recipe="tuned", protocol=protocols), Figure):
        figure.savefig(picture := io.BytesIO(), format="png")
        content = base64.b64encode(picture.getvalue()).decode()
        yield f'<p><img alt="The figures of the tables below" src="data:image/png;base64,{content}"></p>'
    for protocol in protocols:
        if len(scores := tables.scores(results, protocol, metrics)):
            means = results.select(protocol=protocol, recipe="tuned", metric=metrics[0]).set_index("model")["mean"]
            order = scores["model"].map(means).sort_values(ascending=metrics[0] in LOWER_IS_BETTER, kind="stable").index
            scores = Table(scores.loc[order])
            scores.insert(1, "kind", scores["model"].map(results.roles).map(tables.ROLES))
            yield f"<h3>Under {html.escape(protocol)}</h3>{scores._repr_html_()}"
    yield f"<h2>Your data</h2>{summary.banner(study).data}{summary.data_summary(study)._repr_html_()}"
    rows = study.rows()
    yield f"<h3>Some of it, at random</h3>{Table(rows.sample(min(5, len(rows)), random_state=task.seed))._repr_html_()}"
    yield f"<h3>How it was split</h3>{summary.splits(study)._repr_html_()}<h2>Verdicts on the paper's claims</h2>"
    verdicts = tables.verdicts_that_apply(results, study.paper.claims)
    yield Table(verdicts)._repr_html_() if len(verdicts) else prose("This run can test none of them.").data
    yield prose(f"{CHAPTER}, beside this file, explains the paper and every model, and has more figures.").data
