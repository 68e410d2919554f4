"""What is done with the network besides the comparison: two sweeps, the literal reading, and its calibration."""

from functools import partial
from typing import Any

import pandas as pd

from reprolib.papers.health import inspection
from reprolib.study.claims import CONDITIONS
from reprolib.study.jobs import Measure, Problem
from reprolib.study.study import Study
from reprolib.tasks.adoptions.evaluation import evaluate_auc, evaluate_success, validate
from reprolib.tasks.adoptions.model import AdoptionModel
from reprolib.tasks.adoptions.splits import Shuffled
from reprolib.tasks.adoptions.stages import Stage
from reprolib.tasks.adoptions.task import ADOPTION

# Our copy of the paper lacks its two tables, so the points around its best are ours.
SWEEPS = {"size": (16, 32, 64, 128), "layers": (1, 2, 3, 4)}
LITERAL = "last-outcome=literal"
SHOWN_ITEMS, FEWEST_SHOWN = 12, 10


def sweeps(study: Study) -> None:
    """The AUC of `health` at each point, with its other settings as chosen, where the data can decide H1 and H2."""
    for condition in CONDITIONS if ADOPTION in study.task.available() else ():
        study.sweep("health", SWEEPS, *condition, evaluate=evaluate_auc)


def literal_reading(study: Study) -> None:
    """Tuned `health` with the last outcome as §4.1 is written."""
    task = study.task
    is_possible = "paper" in task.with_outcomes and task.used.is_timed
    if (subject := study.tested("health")) and is_possible and study.extras.has_all:
        rows = task.used, task.truth, task.max_users, task.seed
        fits = study.engine.fits(
            [subject], Measure(evaluate_success), problem=lambda one: partial(_literal, *rows, one)
        )
        study.engine.measure([fit.labelled(LITERAL) for fit in fits], "the literal reading")


def _literal(*arguments: Any) -> Problem:
    stage = Shuffled(*arguments, literal=True).stage("test")  # type: ignore[misc]
    assert stage is not None
    return Problem(stage.fields, stage)


def shown_items(study: Study) -> pd.DataFrame:
    """The most adopted items that ten people or more took up, by their row, with counts and no person's record.

    Where items have a `type` and some are changes of lifestyle, only those are shown, so that no drug is listed.
    """
    data = study.task.used
    outcomes = data.adoptions.groupby("item")["outcome"]
    table = pd.DataFrame({"item": study.task.titles(), "adoptions": outcomes.size(), "success rate": outcomes.mean()})
    kinds = data.items.reindex(columns=["type"], fill_value="")["type"]
    if (is_lifestyle := kinds == "Lifestyle").any():
        table = table[is_lifestyle]
    return table[table["adoptions"] >= FEWEST_SHOWN].nlargest(SHOWN_ITEMS, "adoptions").astype({"adoptions": int})


def published_curve(study: Study) -> pd.DataFrame:
    """The loss and the validation AUC of `health` as published, which has no search that would record them."""
    if not (subject := study.tested("health", "paper", "as-published")):
        return pd.DataFrame()
    measure = Measure(partial(_curve, epochs=study.engine.choice(subject).epochs), trains=True)
    return study.inspect(subject, measure, "validation")


def _curve(model: AdoptionModel, stage: Stage, epochs: int) -> pd.DataFrame:
    losses = enumerate(model.train(stage.training, epochs), 1)
    return pd.DataFrame(
        validate(model, stage, epoch, loss, for_success=False) | {"epoch": epoch} for epoch, loss in losses
    )


def calibration(study: Study) -> pd.DataFrame:
    """Of the tuned network, of `recommended`, and of the network as published."""
    subjects = {name: study.tested(name, study.protocols[0]) for name in ("health", "recommended")}
    subjects["health, as published"] = study.tested("health", "paper", "as-published")
    rows = pd.concat(study.inspect(one, inspection.calibration).assign(model=name) for name, one in subjects.items())
    return rows.reindex(columns=["predicted", "observed", "rows", "output", "model"])
