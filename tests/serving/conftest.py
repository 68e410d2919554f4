"""Small models of every chapter, refitted and saved as a run does it."""

import shutil
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from reprolib import Study
from reprolib.models.base import Model
from reprolib.registry import CHAPTERS
from reprolib.storage import model_files, write_files
from reprolib.study import saved_models
from reprolib.study.jobs import Choice
from reprolib.tasks.links import demo

KINDS = ("shirt", "boots")
ITEMS = pd.DataFrame({"item_id": [f"{n:03}" for n in range(24)], "category": KINDS * 12})
ITEMS["title"] = [f"=<b> {demo.STYLES[n % 7]} {demo.MATERIALS[n % 5]} {KINDS[n % 2]}" for n in range(24)]
USERS = pd.DataFrame({"user_id": [f"u{n}" for n in range(120)], "likes": KINDS * 60})
SMALL = {
    "cprfa": {
        "size": 4,
        "rank": 4,
        "fusion_units": 8,
        "optimiser": "adam",
        "learning_rate": 0.01,
        "rescaled": True,
        "squared": True,
        "init_std": 0.5,
    },
    "dae": {"size": 4, "rank": 4, "unrated": 0.5, "ranking": "rating", "penalty": 0.1, "predictor_penalty": 0.1},
    "health": {"size": 4, "width": 8, "learning_rate": 0.02, "init_range": 0.3, "batch_size": 64},
    "word2vec": {"dimensions": 8, "learning_rate": 0.05},
}
EPOCHS = {"cprfa": 40, "dae": 30, "health": 15, "word2vec": 1}
SMALL_OURS = {
    "cprfa": {"units": 8},
    "dae": {"hidden": 4},
    "health": {"trees": 25, "learning_rate": 0.2},
    "word2vec": {"hidden": 4},
}


class Saved(NamedTuple):
    chapter: str
    name: str
    folder: Path
    fitted: Model  # as it was before saving
    training: object
    rows: pd.DataFrame


def events(n_users, each):
    """Even users keep to the even items, which are shirts, and odd ones to the boots."""
    rng, users = np.random.default_rng(0), np.repeat(np.arange(n_users), each)
    items = np.concatenate([rng.permutation(12)[:each] * 2 + user % 2 for user in range(n_users)])
    rows = pd.DataFrame({"user_id": USERS["user_id"].to_numpy()[users], "item_id": ITEMS["item_id"].to_numpy()[items]})
    times = 1_700_000_000 + 60 * np.arange(len(rows))
    return rows.assign(timestamp=times, rating=rng.integers(3, 6, len(rows)), outcome=rng.random(len(rows)) < 0.6)


def prepared(chapter, folder, text_encoder):
    """The user's rows, and a study of them."""
    rows, given = events(120 if chapter in ("cprfa", "health") else 40, 6), {"data": str(folder / "rows.csv")}
    ITEMS.to_csv(folder / "items.csv", index=False)
    USERS.to_csv(folder / "users.csv", index=False)
    if chapter == "cprfa":
        rows = pd.DataFrame({"user_id": rows["item_id"][::6].to_numpy(), "item_id": rows["item_id"][1::6].to_numpy()})
        rows.set_axis(["source", "target"], axis=1).to_csv(folder / "links.csv", index=False)
        given = {"data": str(folder), "text_encoder": text_encoder}
    else:
        visits = range(5 if chapter == "word2vec" else 1)
        pd.concat(rows.assign(timestamp=rows["timestamp"] + day * 86_400) for day in visits).to_csv(
            given["data"], index=False
        )
    return rows, Study(chapter, **given, profile="quick", results_dir=str(folder / "unused"))


@pytest.fixture(scope="session")
def all_saved(tmp_path_factory, text_encoder):
    saved = {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("REPROLIB_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setattr("reprolib.tasks.links.task.split", lambda *_: None)  # there are too few links, and none is needed
        for chapter in CHAPTERS:
            data, folder = tmp_path_factory.mktemp("data"), tmp_path_factory.mktemp(chapter)
            rows, study = prepared(chapter, data, text_encoder)
            task, choice = study.task, {"epochs": EPOCHS[chapter]}
            task.model_seed = lambda _: 0
            servable = task.servable("strict" if chapter == "dae" else "paper")
            for name, settings in ((chapter, SMALL[chapter]), ("recommended", SMALL_OURS[chapter])):
                kind, about = (
                    study.lineup.entry(name, task.served_goal).model,
                    {"chapter": chapter, "task": task.name, "model": name},
                )
                files = saved_models.refit(about, kind, servable, Choice(settings, choice), None, 0, "cpu")
                write_files(folder, dict(zip(model_files(name), files, strict=True)))
                fitted = kind(servable.side, **settings).fit(servable.training, EPOCHS[chapter])
                saved[chapter, name] = Saved(chapter, name, folder, fitted, servable.training, rows)
            shutil.rmtree(data)  # a saved model needs none of it
    return saved


@pytest.fixture(params=[(chapter, name) for chapter in CHAPTERS for name in (chapter, "recommended")], ids="/".join)
def saved(request, all_saved):
    return all_saved[request.param]
