"""What the engine relies on in a model, with a message that says how one falls short."""

import dataclasses
import inspect
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np
import optuna
import pandas as pd
import torch
from scipy import sparse

from reprolib.errors import InputError
from reprolib.models.base import Model, Settings
from reprolib.models.state import pack, unpack
from reprolib.models.user_code import blamed
from reprolib.registry import TASK_OF
from reprolib.study.fingerprint import fingerprint

RESERVED = ("side", "seed", "device", "self")
CHECKED_ROWS = 5
SUGGESTIONS = 10


def breach(model: type, how: str) -> InputError:
    return InputError(f"The model {model.__name__} breaks the contract: {how}.")


def check_definition(model: Any, base: type[Model]) -> None:
    """All that can be told of a class without training it."""
    if not isinstance(model, type):
        raise InputError(f"A model is given as its class, and not as a {type(model).__name__}.")
    if not issubclass(model, base):
        how = f"it must be a subclass of reprolib.tasks.{base.task}.{base.__name__}"
        if chapters := [name for name, task in TASK_OF.items() if task == getattr(model, "task", None)]:
            how += f", and it is for the task {model.task}, which the chapter {chapters[0]} runs"  # type: ignore[attr-defined]
        raise breach(model, how)
    if issubclass(model, torch.nn.Module):
        raise breach(
            model, "it must not be a torch module itself; build one in learn or train, and keep it in an attribute"
        )
    if not any(one.kind is one.VAR_KEYWORD for one in inspect.signature(model).parameters.values()):
        raise breach(
            model, "its __init__ must take (self, side, **given) and pass both on; or define none, and use Config"
        )
    if missing := sorted(model.__abstractmethods__):
        raise breach(model, f"it must define {missing[0]}{_signature(getattr(model, missing[0]))}")
    if model.train is base.train and model.learn is Model.learn:
        raise breach(model, "it must define learn(self, data), or train(self, data, epochs) if it has epochs")
    if not (isinstance(model.Config, type) and issubclass(model.Config, Settings)):
        raise breach(model, "its Config must be a subclass of reprolib.Settings")
    for name, field in model.Config.model_fields.items():
        if name in RESERVED or field.is_required():
            raise breach(model, f"its setting {name} needs {'another name' if name in RESERVED else 'a default'}")
    if model.suggest and len(inspect.signature(model.suggest).parameters) != 1:
        raise breach(model, "suggest must be a static method that takes an Optuna trial")
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    search = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    for _ in range(SUGGESTIONS if model.suggest else 0):
        with blamed(model):
            settings = model.suggest(search.ask())
        if not isinstance(settings, dict):
            raise breach(model, f"suggest must return a dict of settings, and returned a {type(settings).__name__}")
        model.checked_settings(settings)


def checked_scores(model: Model, method: str, scores: Any, shape: tuple[int, ...], meaning: str) -> np.ndarray:
    """``meaning`` says in words what the shape is."""
    if type(scores) is not np.ndarray or scores.dtype.kind not in "fiub":
        kind = f"an array of {scores.dtype}" if type(scores) is np.ndarray else f"a {type(scores).__name__}"
        hint = "; call .toarray() on it" if sparse.issparse(scores) else ""
        raise breach(type(model), f"{method} must return a NumPy array of numbers, and returned {kind}{hint}")
    if scores.shape != shape:
        raise breach(
            type(model), f"{method} must return {meaning}, here the shape {shape}, and returned {scores.shape}"
        )
    if np.isnan(scores).any() or np.isposinf(scores).any():
        raise breach(type(model), f"{method} returned NaN or infinity; look for a division by zero")
    return scores


def check_training(score_rows: Callable[..., np.ndarray], model: Model, stage: Any, epochs: int = 1) -> pd.DataFrame:
    """Train a new model, and check its scores and its state. Returns the scores of a few held-out rows."""
    kind, rows, before = type(model), np.arange(CHECKED_ROWS), fingerprint((model.side, stage))
    if not hasattr(training := model.train(stage.training, epochs), "__next__") or not (losses := list(training)):
        raise breach(kind, "train must yield the loss after each epoch; a model that has none defines learn instead")
    if not isinstance(losses[0], Real):
        raise breach(kind, f"train must yield a float, as loss.item() is, and yielded a {type(losses[0]).__name__}")
    model.epochs = epochs
    scores = score_rows(model, stage, rows).copy()
    if fingerprint((model.side, stage)) != before or not all(map(_is_intact, (model.side, stage.training))):
        raise breach(kind, "it changed the data that it was given, which other models share; change a copy")
    if not agree(score_rows(model, stage, rows[-1:]), scores[-1:]):
        raise breach(kind, "a row's score changes with the other rows that are scored, or from one call to the next")
    restored = kind.from_state(unpack(*pack(model.saved())), model.side, stage.training)
    if not agree(score_rows(restored, stage, rows), scores):
        cause = "take every random choice from self.seed" if model.state() is None else "check state and load_state"
        raise breach(kind, f"it scores differently once it has been saved and loaded; {cause}")
    return pd.DataFrame({"score": scores.ravel().astype(float)})


def agree(first: np.ndarray, second: np.ndarray) -> bool:
    """To the rounding of single precision, on the scale of the scores themselves."""
    scale = np.abs(second[np.isfinite(second)].astype(float)).max(initial=0)
    return np.allclose(first, second, rtol=0, atol=1e-3 * scale)


def _is_intact(data: Any) -> bool:
    """Whether what a dataclass has computed from its fields, and kept, still follows from them."""
    if not dataclasses.is_dataclass(data) or isinstance(data, type):
        return True
    fresh = dataclasses.replace(data)
    return all(
        fingerprint(vars(data)[name]) == fingerprint(getattr(fresh, name)) for name in vars(data).keys() - vars(fresh)
    )


def _signature(method: Any) -> str:
    return f"({', '.join(inspect.signature(method).parameters)})"
