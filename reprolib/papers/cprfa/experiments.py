"""What is done with CPRFA besides the comparison: watching it converge, thinning its links, and looking inside."""

from functools import partial

import numpy as np
import pandas as pd

from reprolib.metrics import binary
from reprolib.papers.cprfa.model import Cprfa
from reprolib.seeds import generator
from reprolib.study.claims import CONDITIONS
from reprolib.study.jobs import Measure
from reprolib.study.study import Study
from reprolib.tasks.links.evaluation import by_query, score_catalogue
from reprolib.tasks.links.model import LinkModel
from reprolib.tasks.links.splits import Stage

PAPER_EPOCHS = 30
MUSIC_DENSITY = 6.2  # links for each product: 45,706 among 7,419 in our copy of Amazon's Digital Music
THINNED = f"links_per_product={MUSIC_DENSITY}"
SHOWN_PAIRS, SHOWN_QUERIES, SHOWN_RANKS = 40, 3, 5


def convergence(study: Study) -> None:
    """Train CPRFA as published for twice the paper's epochs, watching its validation accuracy."""
    if subject := study.tested("cprfa", "paper", "as-published"):
        measure = Measure(partial(follow_training, epochs=2 * PAPER_EPOCHS, every=5), trains=True)
        fits = study.engine.fits([subject], measure, part="validation", repeats=study.task.budget.repeats)
        study.engine.measure(fits, "convergence")  # each row names its own epoch


def thinning(study: Study) -> None:
    """The paper blames Music's sparse links, so CPRFA is trained on Clothing's again, thinned to that density."""
    for condition in CONDITIONS if study.task.dataset.name in ("clothing", "demo") else ():
        study.sweep("cprfa", {"links_per_product": [MUSIC_DENSITY]}, *condition)


def follow_training(model: LinkModel, stage: Stage, epochs: int, every: int) -> pd.DataFrame:
    """Each query's accuracy at P = 0.5 after the first epoch and then every few.

    A run that has diverged scores chance from then on: its frozen weights would look like convergence.
    """
    query, candidate, label = stage.pairs
    training, tables = model.train(stage.training, epochs), []
    for epoch in range(1, epochs + 1):
        diverged = np.isinf(next(training, np.inf))
        if epoch == 1 or epoch % every == 0:
            right = binary.accuracy(label, np.zeros(len(label)) if diverged else model.score(query, candidate))
            tables.append(by_query({"validation-acc": right}, query, setting=f"epochs={epoch}"))
    return pd.concat(tables, ignore_index=True)


def attention(study: Study) -> pd.DataFrame:
    """α times d for some held-out links under `strict`, so that 1 is an equal share."""
    rows = _inspected(study, "cprfa").dropna(subset="modality")
    return rows[["modality", "pair", "coordinate", "weight"]].astype({"pair": int, "coordinate": int}).round(3)


def examples(study: Study) -> pd.DataFrame:
    """The top of the whole catalogue for a few queries, drawn at random and never picked by eye."""
    titles, tables = study.task.titles().to_numpy(), []
    for model in ("cprfa", "recommended"):
        rows = _inspected(study, model).dropna(subset="rank")[["query", "rank", "item", "hit"]].astype(int)
        named = {"query_title": titles[rows["query"]], "title": titles[rows["item"]], "model": model}
        tables.append(rows.assign(**named, example=pd.factorize(rows["query"])[0] + 1))
    return pd.concat(tables)[["example", "query_title", "model", "rank", "title", "hit"]]


def _inspected(study: Study, model: str) -> pd.DataFrame:
    """One fit serves both views. Rows with a ``rank`` are recommendations; those with a ``modality`` are weights."""
    rows = study.inspect(study.tested(model, "strict"), partial(_views, seed=study.task.seed))
    return rows.reindex(columns=["query", "rank", "item", "hit", "modality", "pair", "coordinate", "weight"])


def _views(model: LinkModel, stage: Stage, seed: int) -> pd.DataFrame:
    (sources, targets), tables = stage.held_out.T, []
    for query in pd.unique(generator(seed, "examples").permutation(sources))[:SHOWN_QUERIES]:
        scores, allowed = score_catalogue(model.score, query, stage.training)
        best = np.flatnonzero(allowed)[np.argsort(-scores[allowed], kind="stable")[:SHOWN_RANKS]]
        hits = 1.0 * np.isin(best, targets[sources == query])
        tables.append(pd.DataFrame({"query": query, "rank": np.arange(1, len(best) + 1), "item": best, "hit": hits}))
    if isinstance(model, Cprfa) and model.settings.attention:
        pairs = generator(seed, "attention").permutation(stage.held_out)[:SHOWN_PAIRS]
        for modality, alpha in model.attention(*pairs.T).items():
            (pair, coordinate), weight = np.indices(alpha.shape).reshape(2, -1), alpha.ravel() * alpha.shape[1]
            tables.append(
                pd.DataFrame({"modality": modality, "pair": pair, "coordinate": coordinate, "weight": weight})
            )
    return pd.concat(tables, ignore_index=True)
