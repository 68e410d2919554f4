"""The contract that every model keeps, ours and yours, as one function to call from a test."""

from typing import Any

import numpy as np

from reprolib import registry
from reprolib.errors import InputError
from reprolib.models.base import Model
from reprolib.models.user_code import blamed
from reprolib.study import contract
from reprolib.study.contract import breach
from reprolib.study.saved_models import as_if_loaded
from reprolib.study.study import Study

EPOCHS = 2


def check_model(model: type[Model], study: Study | None = None, /, **settings: Any) -> None:
    """Raise ``InputError`` with the cause if the class breaks the contract of its task.

    It is trained a few times with these ``settings``, on the study's data or else on the task's demo data.

    >>> from reprolib.tasks.ratings import Ease
    >>> check_model(Ease, penalty=100)
    """
    if not (isinstance(model, type) and hasattr(model, "task")):
        raise InputError(f"{model!r} is not a subclass of a task's model, such as reprolib.tasks.ratings.Ranker.")
    task = (study or Study(registry.paper_on(model.task), data="demo", save_models=False)).task
    contract.check_definition(model, task.model_class)
    with blamed(model):
        _check_seeds(task, model, settings)
        _check_serving(task, model, settings)


def _check_seeds(task: Any, model: type[Model], settings: dict[str, Any]) -> None:
    side, stage = task.problem(task.protocols[0], "validation")
    scores = contract.check_training(task.score_rows, model(side, **settings), stage, EPOCHS)["score"].to_numpy()
    rows, again = np.arange(contract.CHECKED_ROWS), model(side, seed=0 if model.is_seeded else 1, **settings)
    for epoch, loss in enumerate(again.train(stage.training, EPOCHS), 1):
        task.validation(model)(again, stage, epoch, loss)  # as in tuning, where scoring must not disturb training
    if not contract.agree(task.score_rows(again, stage, rows).ravel(), scores):
        how = "one seed gave two models" if model.is_seeded else "it says is_seeded = False, but the seed matters"
        raise breach(model, f"{how}; take every random choice from self.seed")
    task.evaluation(model, task.picks, 0)(again, stage)


def _check_serving(task: Any, model: type[Model], settings: dict[str, Any]) -> None:
    """Saved and loaded, it lists items for someone who is known and for someone who is new."""
    servable = task.servable(task.protocols[0])
    fitted = model(servable.side, **settings).fit(servable.training, EPOCHS)
    served = as_if_loaded(task, "checked", servable, fitted)
    known = (served.users if hasattr(served, "users") else served.items).iloc[0, 0]
    before = served.recommend(known, k=3)
    for_newcomer = served.recommend(history=[served.items["item_id"].iloc[0]], k=3)
    if not (len(before) == len(for_newcomer) == 3 and np.isfinite(for_newcomer["score"]).all()):
        raise breach(model, "it gives no full list to a known user, or to a new one")
    if not contract.agree(served.recommend(known, k=3)["score"].to_numpy(), before["score"].to_numpy()):
        raise breach(model, "serving a newcomer changed the list of a known user")
