"""What is done with the network besides the comparison: two sweeps, the literal reading, and its calibration."""

from functools import partial

import pandas as pd

from reprolib.papers.health import inspection
from reprolib.study.claims import CONDITIONS
from reprolib.study.jobs import Measure, Problem
from reprolib.study.study import Study
from reprolib.tasks.adoptions.evaluation import evaluate_auc, evaluate_success, validate
from reprolib.tasks.adoptions.model import AdoptionModel
from reprolib.tasks.adoptions.splits import Protocol, Stage
from reprolib.tasks.adoptions.task import ADOPTION

# Our copy of the paper lacks its two tables, so the points around its best are ours.
SWEEPS = {"size": (16, 32, 64, 128), "layers": (1, 2, 3, 4)}
LITERAL = "last-outcome=literal"


def sweeps(study: Study) -> None:
    """The AUC of `health` at each point, with its other settings as chosen, where the data can decide H1 and H2."""
    for condition in CONDITIONS if ADOPTION in study.task.available() else ():
        study.sweep("health", SWEEPS, *condition, evaluate=evaluate_auc, revalidate=True)


def literal_reading(study: Study) -> None:
    """Tuned `health` with the last outcome as §4.1 is written."""
    task = study.task
    if (subject := study.tested("health")) and "paper" in task.with_outcomes:
        stage = Protocol("paper", task.used, task.truth, task.max_users, task.seed, literal=True).stage("test")
        assert stage is not None
        fits = study.engine.fits(subject, Measure(evaluate_success), problem=Problem(stage.fields, stage))
        study.engine.record(study.engine.execute({subject._replace(setting=LITERAL): fits}, "the literal reading"))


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
