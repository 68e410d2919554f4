"""The two files of a saved model: making them, cached like all other work, and opening them."""

import hashlib
import json
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

from reprolib import registry
from reprolib.errors import InputError, choices
from reprolib.models.base import Model, name_of_model
from reprolib.models.recommender import Recommender
from reprolib.models.state import State, pack, unpack
from reprolib.models.user_code import blamed, import_class, method_digests
from reprolib.storage import MODELS_FOLDER, cache_dir, model_files, user_path, write_files
from reprolib.study.cache import key_name, read_entry, sealed, unsealed
from reprolib.study.contract import check_definition
from reprolib.study.failures import Check, until_sound
from reprolib.study.fingerprint import fingerprint
from reprolib.study.jobs import Choice
from reprolib.study.result_files import holds_a_run, read_manifest
from reprolib.study.task import Servable, Task
from reprolib.study.threads import one_thread

FORMAT = 2
# Settings as files of format 1 name them, and as models do now.
RENAMED = {
    "rate": "learning_rate",
    "predictor_rate": "predictor_learning_rate",
    "tuning_rate": "fine_tuning_learning_rate",
    "deviation": "init_std",
    "spread": "init_range",
    "spreads": "prior_stds",
    "batch": "batch_size",
    "decay": "weight_decay",
    "least_in_leaf": "min_samples_leaf",
    "feature_share": "max_features",
}


def as_if_loaded(task: Task, name: str, servable: Servable, model: Model) -> Recommender:
    """A fitted model as it would serve once it had been saved and loaded, with no file written."""
    return task.recommender_class(name, type(model), unpack(*pack(whole_state(servable, model, task.picks))))


def whole_state(servable: Servable, model: Model, picks: Mapping[str, Any]) -> State:
    """The data's state and the model's, with the rest of the training data if loading has to train it again."""
    saved = model.saved() | {"picks": dict(picks)}
    return servable.state | saved | (servable.for_retraining or {} if saved["learned"] is None else {})


def refit(
    about: Mapping[str, str],
    kind: type[Model],
    servable: Servable,
    choice: Choice,
    check: Check | None,
    seed: int,
    device: str,
) -> tuple[bytes, bytes]:
    """Fit the model, and return its weights and its record. ``about`` has the chapter, the task and its name."""
    ours = [[e.name, e.model.goal] for e in registry.paper_on(about["task"]).entries if e.model is kind]
    # Our models are known by an entry, so that classes can move. A user's is named only to ask them for it.
    known_by = {"entry": ours[0]} if ours else {"class": kind.__name__, "methods": method_digests(kind)}
    head = {"format": FORMAT, **about, **known_by}
    work = fingerprint((kind, servable, choice, check, pack))
    folder, name = cache_dir("models"), key_name([head, work, seed, device])

    def trained(seed: int) -> Model:
        return kind(servable.side, seed=seed, device=device, **choice.settings).fit(servable.training, choice.epochs)

    # Two runs at once may learn weights that round differently, so each pair of files gets its place in one step.
    if not (entry := read_entry(folder / name)):
        with blamed(kind), one_thread():
            model, _ = until_sound(trained, seed, servable.training, check)
            tree, weights = pack(whole_state(servable, model, choice.picks))
        head |= {"reprolib": version("reprolib"), "sha256": hashlib.sha256(weights).hexdigest(), "state": tree}
        entry = sealed(b"\n".join([json.dumps(head | {"digest": _digest(head)}, allow_nan=False).encode(), weights]))
        write_files(folder, {name: entry})
    record, weights = unsealed(entry).split(b"\n", 1)
    return weights, record


def load(results_dir: str | Path, model: str | type[Model] | None = None) -> Recommender:
    """A model that a run saved: by default the best on validation data of those that are ours.

    A model of your own opens only if you give its class, or ``FILE.py:Class``. No file names code to run.
    """
    folder = user_path(results_dir)
    if not (saved := sorted(file.stem for file in (folder / MODELS_FOLDER).glob("*.json"))):
        cause = "has no saved model" if folder.is_dir() else "is not a folder"
        raise InputError(
            f"{folder} {cause}. Give the folder that `reprolib run` wrote its results to, once it has finished."
        )
    kind: type | None = model if isinstance(model, type) else None
    if isinstance(model, str) and ":" in model:
        kind = import_class(model)
    name = model if kind is None else name_of_model(kind)
    try:
        if name is None or (kind and name not in saved):
            name = _first(folder, saved, kind)
        if name not in saved:
            raise InputError(f"{folder} has no saved model {name!r}. {choices(str(name), saved)}")
        weights, record = ((folder / file).read_bytes() for file in model_files(str(name)))
        return opened(weights, record, kind)
    except (OSError, LookupError, TypeError, ValueError, AttributeError, RuntimeError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"The model {name} in {folder} is damaged ({cause}). Run the chapter again.") from error


def opened(weights: bytes, text: bytes, kind: type[Model] | None = None) -> Recommender:
    """From the contents of the two files. ``kind`` is the class, if the user has given it."""
    record = json.loads(text)
    name = record["model"]
    if record["format"] not in (1, FORMAT):
        raise InputError(
            f"The model {name} has format {record['format']}, and this reprolib reads {FORMAT}. Upgrade it."
        )
    if hashlib.sha256(weights).hexdigest() != record["sha256"]:
        raise ValueError("its two files are not of one run")
    if record["format"] > 1 and record.pop("digest") != _digest(record):
        raise ValueError("its record has been changed")
    state = unpack(record["state"], weights)
    paper = registry.paper_on(record["task"] if record["format"] > 1 else registry.TASK_OF[record["chapter"]])
    if record["format"] == 1:  # it had one dictionary for the data and the model, and only two models of each chapter
        state, record["entry"] = {"seed": 0, "epochs": 1, "learned": state} | state, [name, paper.task.served_goal]
    if "entry" in record:
        kind = {(entry.name, entry.model.goal): entry.model for entry in paper.entries}[tuple(record["entry"])]
    elif kind is None:
        raise InputError(
            f"The model {name} is your own, and a saved model holds no code. "
            f"Give its file again, as in --model FILE.py:{record['class']}."
        )
    else:
        check_definition(kind, paper.task.model_class)
        now = method_digests(kind)
        if edited := [key for key, was in record["methods"].items() if key != "suggest" and now.get(key, was) != was]:
            raise InputError(
                f"{kind.__name__}.{edited[0]} has changed since the model {name} was saved, so what it learned may not "
                "fit this code. Run the chapter again, or give the code as it was."
            )
    return paper.task.recommender_class(name, kind, state | {"settings": renamed(state["settings"], kind)})


def renamed(settings: Mapping[str, Any], model: type[Model]) -> dict[str, Any]:
    """Stored settings under the names that the model has for them now."""
    fields = model.Config.model_fields
    return {name if name in fields else RENAMED.get(name, name): value for name, value in settings.items()}


def _digest(record: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps(record, sort_keys=True).encode()).hexdigest()


def _first(folder: Path, saved: list[str], kind: type | None) -> str:
    """The best saved model that is of this class, or with no class one of ours."""
    order = read_manifest(folder).get("by_validation", []) if holds_a_run(folder) else []
    names = [name for name in dict.fromkeys([*order, "recommended", *saved]) if name in saved]
    if names[0] == "recommended" and not kind:
        return names[0]
    classes = (json.loads((folder / model_files(name)[1]).read_bytes()).get("class") for name in names)
    fitting = (name for name, stored in zip(names, classes, strict=True) if stored == (kind and kind.__name__))
    return next(fitting, name_of_model(kind) if kind else names[0])
