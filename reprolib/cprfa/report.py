"""The chapter's tables, and its sentences that state a finding."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from IPython.display import HTML

from reprolib.cprfa.chapter import PROTOCOLS, Chapter
from reprolib.cprfa.experiment import GRID
from reprolib.cprfa.graph import Graph
from reprolib.cprfa.lineup import ROLES, models_for
from reprolib.study import display, report
from reprolib.study.claims import CONDITIONS
from reprolib.study.results import Run

GRAPH_MODELS = ("random", "popularity", "adamic-adar", "recommended")


def banner(chapter: Chapter) -> HTML:
    subset = f"dense neighbourhoods with {report.share_used(chapter, ['products', 'links'])}"
    return report.banner(chapter, subset, "-p data amazon -p category clothing")


def data_summary(chapter: Chapter) -> HTML:
    catalogue, products = chapter.used, chapter.experiment.products
    query, candidate = catalogue.links.T
    graph = Graph(catalogue.links, np.ones(len(products), dtype=bool), matched=False)
    images = products.features.get("image")
    facts = {name: f"{count:,}" for name, count in chapter.counts(catalogue).items()} | {
        "products with a link": f"{len(np.unique(catalogue.links)):,}",
        "products with a title": f"{(catalogue.items['title'] != '').sum():,}",
        "products with an image": f"{0 if images is None else (~np.isnan(images[:, 0])).sum():,}",
        "products with a rating": f"{0 if products.rated is None else products.rated.sum():,}",
        "links that also appear reversed": f"{graph.rules_out(candidate, query).mean():.1%}",
        "links across categories": f"{products.cross_category(query, candidate).mean():.1%}",
        **{f"{name} features": f"{values.shape[1]:,}" for name, values in products.features.items()},
        **{f"dropped: {reason}": f"{count:,}" for reason, count in catalogue.dropped.items()},
    }
    return display.table(pd.DataFrame(facts.items(), columns=["", chapter.dataset.name]))


def splits(chapter: Chapter) -> HTML:
    rows = []
    for protocol in PROTOCOLS:
        split = chapter.experiment.split(protocol)
        sizes = {
            "training links": len(split.validation.training.links),
            "validation links": split.validation.pairs.label.sum(),
            "test links": split.test.pairs.label.sum(),
            "test links without a negative": len(split.test.held_out) - split.test.pairs.label.sum(),
        }
        leaked = (split.test.training.undirected[tuple(split.test.held_out.T)] > 0).mean()
        row = {name: f"{size:,}" for name, size in sizes.items()}
        rows.append({"protocol": protocol, **row, "test links known in reverse": f"{leaked:.1%}"})
    return display.table(pd.DataFrame(rows))


def limits(chapter: Chapter) -> HTML:
    caps, budget = chapter.limits, chapter.budget
    return display.prose(
        f"In this run the text encoder reads {caps.tokens} tokens and bilstm {caps.lstm_tokens}. as-published tries "
        f"{min(budget.trials, len(GRID))} of the grid's {len(GRID)} points for up to {caps.probe_epochs} epochs, and "
        f"then trains for {caps.published_epochs}; tuned trains for at most {caps.tuned_epochs}. as-published and cold "
        f"have {budget.side_repeats} repeats. In each repeat, up to {caps.queries:,} queries rank the whole catalogue."
    )


def epoch_cap(chapter: Chapter) -> HTML:
    names = [
        run.model
        for run, tuned in chapter.results.tuning.items()
        if run[:2] == ("paper", "tuned") and tuned.best["epoch"] == chapter.limits.tuned_epochs
    ]
    return display.prose(
        f"At their best in the last epoch allowed, and so likely to gain from more: {', '.join(names) or 'none'}."
    )


def precision_ties(chapter: Chapter) -> HTML:
    list_lengths = np.unique(chapter.experiment.split("paper").test.pairs.query, return_counts=True)[1]
    return display.prose(
        f"A list of k candidates or fewer has the same precision@k in any order. In the first repeat that is so for "
        f"{(list_lengths <= 5).mean():.0%} of the queries at k = 5 and {(list_lengths <= 10).mean():.0%} at k = 10, "
        "which shrinks every difference in precision under this protocol."
    )


def scores(chapter: Chapter, protocol: str, metrics: Sequence[str]) -> HTML:
    rows = chapter.results.select(protocol=[protocol], recipe=["tuned"], metric=metrics)
    return display.table(display.figures(rows, "metric"))


def ablations(chapter: Chapter) -> HTML:
    """What the full model gains over each ablation."""
    names = [name for name in models_for(chapter.experiment.products, "tuned") if ROLES[name] == "ablation"]
    views = [(name, "acc", "") for name in names] + [(name, "auc", "rated") for name in names if "quality" in name]
    rows = []
    for name, metric, slice_name in views:
        row = {"cprfa minus": name, "metric": metric + (", rated candidates" if slice_name else "")}
        for protocol, recipe in CONDITIONS:
            full, ablated = Run(protocol, recipe, "cprfa"), Run(protocol, recipe, name)
            if chapter.results.has(full, metric, slice_name):
                row[f"{protocol}, {recipe}"] = report.gap(chapter.results.difference(full, ablated, metric, slice_name))
        rows.append(row)
    return display.table(pd.DataFrame(rows))


def attention(chapter: Chapter) -> HTML:
    sentences = []
    for modality, rows in chapter.attention.groupby("modality"):
        fixed = rows.groupby("coordinate")["weight"].transform("mean")
        sentences.append(
            f"For {modality}, the weights have a standard deviation of {rows['weight'].std():.2f} around their mean of "
            f"1; that of the part which changes from pair to pair is {(rows['weight'] - fixed).std():.2f}."
        )
    return display.prose(" ".join(sentences))


def examples(chapter: Chapter) -> HTML:
    rows = chapter.examples
    marked = rows.assign(title=rows["hit"].map({1: "✓ ", 0: ""}) + rows["title"])
    wide = marked.pivot(index=["example", "query_title", "rank"], columns="model", values="title").reset_index()
    wide["query_title"] = wide["query_title"].where(wide["rank"] == 1, "")
    return display.table(
        wide.drop(columns="example").rename(columns={"query_title": "query"}).rename_axis(columns=None)
    )


def advice(chapter: Chapter) -> HTML:
    others = [name for name in models_for(chapter.experiment.products, "tuned") if name != "recommended"]
    contests = [
        ("Known products", "strict", "auc", others),
        ("The top of the whole catalogue", "strict", "ndcg@10", others),
        ("New products, against models of content", "cold", "auc", [n for n in others if n not in GRAPH_MODELS]),
    ]
    paragraphs = []
    for title, protocol, metric, names in contests:
        paper, *rivals = (Run(protocol, "tuned", name) for name in ("cprfa", *names))
        paragraphs.append(f"{title}. {report.contest(chapter.results, paper, rivals, metric)}")
    return display.prose(*paragraphs)


def costs(chapter: Chapter) -> HTML:
    runs = [Run("strict", "tuned", name) for name in models_for(chapter.experiment.products, "tuned")]
    return report.costs(chapter.results, runs, "auc", "strict AUC")
