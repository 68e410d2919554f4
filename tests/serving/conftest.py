"""Small models of every chapter, refitted and saved as a run does it."""

import shutil
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from reprolib.chapters import CHAPTERS, part_of
from reprolib.cprfa import demo
from reprolib.cprfa.encoding import encode
from reprolib.cprfa.parameters import LIMITS, CprfaParameters
from reprolib.data.lastfm import read_plays
from reprolib.data.movielens import read_ratings
from reprolib.data.own_catalogue import read_catalogue
from reprolib.health.datasets import read as read_adoptions
from reprolib.models.scorer import Learner
from reprolib.models.state import to_files
from reprolib.storage import write_files
from reprolib.word2vec.sessions import Rules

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
        "rate": 0.01,
        "rescaled": True,
        "squared": True,
        "deviation": 0.5,
    },
    "dae": {"size": 4, "rank": 4, "unrated": 0.5, "ranking": "rating", "penalty": 0.1, "predictor_penalty": 0.1},
    "health": {"size": 4, "width": 8, "rate": 0.02, "spread": 0.3, "batch": 64},
    "word2vec": {"dimensions": 8, "rate": 0.05},
}
SMALL_OURS = {
    "cprfa": {"units": 8},
    "dae": {"hidden": 4},
    "health": {"trees": 25, "rate": 0.2},
    "word2vec": {"hidden": 4},
}


class Saved(NamedTuple):
    chapter: str
    name: str
    folder: Path
    fitted: Learner  # as it was before saving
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
    """The user's rows, and the arguments of the chapter's refit on each side of the settings."""
    rows = events(120 if chapter in ("cprfa", "health") else 40, 6)
    ITEMS.to_csv(folder / "items.csv", index=False)
    USERS.to_csv(folder / "users.csv", index=False)
    if chapter == "cprfa":
        rows = pd.DataFrame({"user_id": rows["item_id"][::6].to_numpy(), "item_id": rows["item_id"][1::6].to_numpy()})
        rows.set_axis(["source", "target"], axis=1).to_csv(folder / "links.csv", index=False)
        catalogue = read_catalogue(folder)
        products = encode(catalogue, CprfaParameters(text_encoder=text_encoder), LIMITS["quick"])
        about = {"text_encoder": text_encoder, "image_encoder": None, "tokens": 64, "left_out": 0}
        return rows, (catalogue, products, about), (40, 0, "cpu")
    if chapter == "word2vec":
        visits = (rows.assign(timestamp=rows["timestamp"] + day * 86_400) for day in range(5))
        pd.concat(visits).to_csv(folder / "rows.csv", index=False)
        return rows, (read_plays(folder / "rows.csv"), Rules()), (0,)
    rows.to_csv(folder / "rows.csv", index=False)
    if chapter == "dae":
        return rows, (read_ratings(folder / "rows.csv"), 4.0, True), (30, 0, "cpu")
    return rows, (read_adoptions(folder / "rows.csv"), "paper"), (15, 0, "cpu")


@pytest.fixture(scope="session")
def all_saved(tmp_path_factory, text_encoder):
    saved, fits, fit = {}, [], Learner.fit
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("REPROLIB_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setattr(
            Learner, "fit", lambda model, data, epochs: fits.append((model, data)) or fit(model, data, epochs)
        )
        for chapter in CHAPTERS:
            data, folder = tmp_path_factory.mktemp("data"), tmp_path_factory.mktemp(chapter)
            rows, before, after = prepared(chapter, data, text_encoder)
            for name, settings in ((chapter, SMALL), ("recommended", SMALL_OURS)):
                fits.clear()
                state = part_of(chapter, "serving").refit(name, *before, settings[chapter], *after)
                files = to_files(chapter, name, state)
                write_files(folder, {f"models/{name}{suffix}": content for suffix, content in files.items()})
                saved[chapter, name] = Saved(chapter, name, folder, *fits[0], rows)
            shutil.rmtree(data)  # a saved model needs none of it
    return saved


@pytest.fixture(params=[(chapter, name) for chapter in CHAPTERS for name in (chapter, "recommended")], ids="/".join)
def saved(request, all_saved):
    return all_saved[request.param]
