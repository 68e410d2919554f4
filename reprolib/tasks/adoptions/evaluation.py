"""What is measured of a model, on validation rows and on test rows."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from reprolib.metrics.binary import accuracy, auc, group_auc, log_loss
from reprolib.metrics.units import by_unit
from reprolib.tasks.adoptions import success
from reprolib.tasks.adoptions.model import AdoptionModel, Examples, Pairs, Scores, Training
from reprolib.tasks.adoptions.stages import Stage

BLENDS = (0.0, 0.25, 0.5, 0.75, 1.0)
DIVERSITY, LISTED_SHARE = "diversity", 0.1
RECALL_AT_THRESHOLD = "recall@threshold"
CHECKED_ROWS = 4_000


def validate(
    model: AdoptionModel, stage: Stage, epoch: int, loss: float, for_success: bool, threshold: float | None = None
) -> dict[str, float]:
    """The AUC of adoption. Where success is the goal and is predicted, its AUC, or on a trial minus its log loss.

    The ``threshold`` is the logit above which as many rows lie as are positive, so that no model gains by saying yes
    more often than another.
    """
    held, scores = stage.held, model.score(stage.held.pairs)
    adoption = auc(held.adopted, scores.adoption).mean()
    if threshold is None:
        threshold = float(np.quantile(scores.adoption, 1 - held.adopted.mean()))
    row, known = (
        {"validation": adoption, "auc": adoption, "loss": loss, "threshold": threshold},
        np.isfinite(held.outcome),
    )
    if not for_success or scores.success is None or len(set(held.outcome[known])) < 2:
        return row
    outcome, logits, user = held.outcome[known], scores.success[known], held.pairs.user[known]
    overall = auc(outcome, logits).mean()
    if stage.slates and stage.slates.weight is not None:  # an arm's effect is too small to move the AUC
        return row | {"validation": -log_loss(outcome, logits).mean(), "success-auc": overall}
    # Only the order within a user decides what they are shown, so that counts where it can be measured.
    within = group_auc(outcome, logits, user)
    return row | {"validation": within.mean() if len(within) else overall}


def on_training_rows(model: AdoptionModel, training: Training, of_success: bool) -> float:
    """The AUC of adoption or of success on some of its own training rows, or NaN if there is none to take."""
    pairs, adopted, outcome = training.examples
    labels = outcome if of_success else adopted
    rows = np.flatnonzero(np.isfinite(labels))[:CHECKED_ROWS]
    if len(set(labels[rows])) < 2 or (logits := model.score(pairs.take(rows))[of_success]) is None:
        return np.nan
    return auc(labels[rows], logits).mean()


def evaluate_auc(model: AdoptionModel, stage: Stage) -> pd.DataFrame:
    return by_unit({"auc": auc_by_user(stage.held, model.score(stage.held.pairs).adoption)})


def evaluate(model: AdoptionModel, stage: Stage, threshold: float = 0.0) -> pd.DataFrame:
    held, scores = stage.held, model.score(stage.held.pairs)
    user, is_positive = held.pairs.user, held.adopted == 1
    figures = {
        "auc": auc_by_user(held, scores.adoption),
        "recall": pd.Series(accuracy(held.adopted, scores.adoption), user)[is_positive],
        RECALL_AT_THRESHOLD: pd.Series(accuracy(held.adopted, scores.adoption, threshold), user)[is_positive],
        "logloss": pd.Series(log_loss(held.adopted, scores.adoption), user),
        "gauc": group_auc(held.adopted, scores.adoption, user),
    }
    tables = [
        by_unit(figures),
        *(_efficacy(model, stage, scores) if stage.training.has_outcomes and stage.slates else []),
    ]
    if stage.wide is not None:
        tables.append(
            by_unit({DIVERSITY: diversity(stage.wide, model.score(stage.wide).adoption, stage.fields.attribute_codes)})
        )
    return pd.concat(tables, ignore_index=True)


def evaluate_success(model: AdoptionModel, stage: Stage) -> pd.DataFrame:
    scores = model.score(stage.held.pairs)
    return next(_efficacy(model, stage, scores))


def diversity(pairs: Pairs, scores: np.ndarray, attributes: np.ndarray) -> pd.Series:
    """For each user, the mean Jaccard distance between the attributes of two items in the top tenth of their slate."""
    chosen = success.picks(pairs.user, scores, LISTED_SHARE, least=2)
    listed = pd.DataFrame({"user": pairs.user[chosen], "item": pairs.item[chosen]})
    both = listed.merge(listed, on="user").query("item_x < item_y")
    ours, theirs = (attributes[both[side]] for side in ("item_x", "item_y"))
    union = _distinct(np.hstack([ours, theirs]))
    shared = _distinct(ours) + _distinct(theirs) - union
    return pd.Series(1 - shared / union.clip(1)).groupby(both["user"].to_numpy()).mean()


def _distinct(codes: np.ndarray) -> np.ndarray:
    return (np.diff(np.sort(codes), prepend=-1) > 0).sum(axis=1)


def auc_by_user(held: Examples, scores: np.ndarray) -> pd.Series:
    return pd.Series(auc(held.adopted, scores), held.pairs.user)


def _efficacy(model: AdoptionModel, stage: Stage, held_scores: Scores) -> Iterator[pd.DataFrame]:
    """The success rates, then the points of the trade-off."""
    held, slates = stage.held, stage.slates
    assert slates is not None
    scores, known = model.score(slates.pairs), np.isfinite(held.outcome)
    order, grade = success.ranking(scores), success.own_grade(scores, slates.pairs, stage.training)
    figures = success.success_rates(slates, order, grade)
    held_grade = success.own_grade(held_scores, held.pairs, stage.training)
    if len(set(held.outcome[known])) == 2:
        figures["efficacy-auc"] = pd.Series(auc(held.outcome[known], held_grade[known]), held.pairs.user[known])
    if slates.weight is not None or np.isfinite(slates.outcome).all():
        strangers = model.score(success.for_someone_else(slates.pairs, stage.fields.n_user_fields))
        figures |= success.personal_gains(slates, order, success.ranking(strangers), grade)
    yield by_unit(figures)
    if scores.success is not None and held_scores.success is not None and slates.weight is None:
        for weight in BLENDS:
            chosen = success.picked(slates, success.blend(scores.adoption, scores.success, weight))
            point = {
                "auc": auc_by_user(held, success.blend(held_scores.adoption, held_scores.success, weight)),
                success.MEASURED: success.measured(slates, chosen),
            }
            yield by_unit(point, setting=f"blend={weight:g}")
