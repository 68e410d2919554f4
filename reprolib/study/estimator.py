"""A split and a model to work with by hand, in the user's own ids."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, Self

import pandas as pd

from reprolib.errors import InputError
from reprolib.metrics import LOWER_IS_BETTER
from reprolib.metrics.units import mean_of_units
from reprolib.models.base import Model
from reprolib.models.recommender import Recommender
from reprolib.study.saved_models import as_if_loaded
from reprolib.study.task import Servable, Task
from reprolib.study.threads import one_thread


class Split:
    """One stage of a protocol. ``Study.split`` makes it."""

    def __init__(self, task: Task, protocol: str, part: str, repeat: int) -> None:
        self.task, self.protocol, self.part, self.repeat = task, protocol, part, repeat
        self.side, self.stage = task.problem(protocol, part, repeat)
        self.train, self.held_out = task.split_rows(self.stage)

    def __repr__(self) -> str:
        return f"Split({self.protocol}: {len(self.train):,} training rows, {len(self.held_out):,} {self.part} rows)"


class Estimator:
    """A model with fixed settings. ``Study.build`` makes it, and once it is fitted ``model`` is the model itself."""

    def __init__(self, task: Task, name: str, kind: type[Model], settings: Mapping[str, Any]) -> None:
        self.task, self.name, self.kind, self._given = task, name, kind, settings
        self.settings = kind.checked_settings(settings)
        self._fitted: tuple[Model, Split | Servable] | None = None

    def fit(
        self,
        split: Split | None = None,
        epochs: int | None = None,
        watch: Callable[[pd.DataFrame, bool], Any] | None = None,
    ) -> Self:
        """Train on a split's training rows, or with no split on all the data.

        After each epoch and at the end, ``watch`` is given the curve so far and whether it is whole. The curve has the
        loss, and a figure for the split's held-out rows.
        """
        if not isinstance(split, Split | None):
            raise InputError(f"fit takes what study.split() returns, whole, and not a {type(split).__name__}.")
        task = self.task
        curve: list[dict[str, float]] = []
        data = split or task.servable(task.served_protocol(task.protocols))
        model = self.kind(
            data.side, seed=task.model_seed(split.repeat if split else 0), device=task.device, **self._given
        )

        def on_epoch(loss: float) -> None:
            curve.append(row := {"epoch": len(curve) + 1, "loss": loss})
            if split:
                metric = task.validation_metric(model, split.stage)
                figure = task.validation(self.kind)(model, split.stage, len(curve), loss)["validation"]
                row[f"{split.part} {metric}"] = -figure if metric in LOWER_IS_BETTER else figure
            show(is_whole=False)

        def show(is_whole: bool) -> None:
            if watch:
                watch(pd.DataFrame(curve).dropna(axis=1, how="all"), is_whole)

        training = data.stage.training if isinstance(data, Split) else data.training
        with one_thread():
            self._fitted = model.fit(training, epochs or task.epochs, on_epoch if watch else None), data
        show(is_whole=True)
        vars(self).pop("_recommender", None)
        return self

    @property
    def is_fitted(self) -> bool:
        return self._fitted is not None

    @property
    def model(self) -> Any:
        return self._state()[0]

    def evaluate(self, **picks: Any) -> pd.Series:
        """The task's metrics on the held-out rows of the split that it was fitted on."""
        model, split = self._state()
        if not isinstance(split, Split):
            raise InputError("This model was fitted on all the data, so no row is held out. Fit it on a split.")
        units = self.task.evaluation(self.kind, {**self.task.picks, **picks}, split.repeat)(model, split.stage)
        headline = units[(units.reindex(columns=["setting", "slice"], fill_value="") == "").all(axis=1)]
        metrics = headline.groupby("metric", sort=False, observed=True)
        figures = {metric: mean_of_units(rows) for metric, rows in metrics}
        return pd.Series(figures, name=self.name, dtype=float)

    def score(self, query: Any, items: Any) -> pd.Series:
        """A known user's or product's scores for these items."""
        return self._recommender.score(query, items)

    def recommend(self, ids: Any = (), **options: Any) -> pd.DataFrame:
        """The best items for them, with the options of a saved model."""
        return self._recommender.recommend(ids, **options)

    def _state(self) -> tuple[Model, Split | Servable]:
        if not self._fitted:
            raise InputError(f"The model {self.name} has not been fitted. Call fit first.")
        return self._fitted

    @cached_property
    def _recommender(self) -> Recommender:
        model, data = self._state()
        servable = self.task.servable(data.protocol, data.stage) if isinstance(data, Split) else data
        return as_if_loaded(self.task, self.name, servable, model)
