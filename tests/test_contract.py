"""The one contract suite: all our models pass it, and each way to break it gets its message."""

from functools import cache

import numpy as np
import pytest
import torch

from reprolib import InputError, Settings, Study
from reprolib.registry import CHAPTERS, find_paper
from reprolib.tasks.adoptions import AdoptionModel
from reprolib.tasks.links.products import ORDERS
from reprolib.tasks.ratings import Ranker
from reprolib.testing import check_model

ENTRIES = {
    f"{name}-{one.name}-{one.model.goal}": (name, one)
    for name in CHAPTERS
    for one in find_paper(name).entries
    if ORDERS not in one.needs
}
SMALL = {"size": 8, "width": 8, "dimensions": 8, "epochs": 2, "trees": 10, "pretraining": 2, "batch_size": 256}


@pytest.fixture(scope="module")
def study_of(text_encoder):
    caps = {"cprfa": {"text_encoder": text_encoder}, "dae": {"max_ratings": 3_000}, "word2vec": {"max_plays": 3_000}}
    return cache(lambda chapter: Study(chapter, data="demo", **caps.get(chapter, {})))


@pytest.mark.parametrize(("chapter", "entry"), ENTRIES.values(), ids=ENTRIES)
def test_our_models_keep_it(chapter, entry, study_of):
    small = {name: value for name, value in SMALL.items() if name in entry.model.Config.model_fields}
    assert check_model(entry.model, study_of(chapter), **small | entry.overrides) is None


class Counts(Ranker):
    def learn(self, data):
        self.counts = data.item_counts

    def score_all(self, users):
        return np.tile(self.counts, (len(users), 1))


class Unstorable(Counts):
    def learn(self, data):
        self.data = data

    counts = property(lambda self: self.data.item_counts)


@pytest.mark.parametrize("model", [Counts, Unstorable])
def test_a_short_model_keeps_it_with_no_state_of_its_own(model):
    assert check_model(model) is None


def changes_data(self, data):
    self.counts = data.item_counts
    data.rating[0] += 1


class NoDefault(Settings):
    size: int


BREACHES = {
    "must define learn": {"learn": Ranker.learn},
    "Config must be a subclass of reprolib.Settings": {"Config": dict},
    "size needs a default": {"Config": NoDefault},
    "suggest must be a static method": {"suggest": lambda self, trial: {}},
    "suggest must return a dict": {"suggest": staticmethod(lambda trial: None)},
    "Broken has no setting 'size'": {"suggest": staticmethod(lambda trial: {"size": 1})},
    "must yield a float": {"train": lambda self, data, epochs: iter([torch.ones(())])},
    "its __init__ must take": {"__init__": lambda self: None},
    "train must yield": {"train": lambda self, data, epochs: self.learn(data)},
    r"a row for each user .* \(5, \d+\), and returned \(\d+,\)": {"score_all": lambda self, users: self.counts},
    "returned a list": {"score_all": lambda self, users: [self.counts] * len(users)},
    "NaN": {"score_all": lambda self, users: Counts.score_all(self, users) * np.nan},
    "changes with the other rows": {"score_all": lambda self, users: Counts.score_all(self, users) * len(users)},
    "changed the data": {"learn": changes_data},
    "changed the data that it was given": {
        "learn": lambda self, data: vars(self).update(counts=data.item_counts.__iadd__(1))
    },
    "saved and loaded": {"state": lambda self: {"counts": self.counts[::-1]}},
    "one seed gave two models": {
        "learn": lambda self, data: vars(self).update(counts=np.random.default_rng().random(data.shape[1]))
    },
    "the seed matters": {
        "is_seeded": False,
        "learn": lambda self, data: vars(self).update(counts=data.item_counts * (1 + self.seed)),
    },
    r"failed in <lambda> \(test_contract.py, line \d+\): KeyError": {"learn": lambda self, data: {}["missing"]},
}


@pytest.mark.parametrize("message", BREACHES)
def test_a_breach_is_named(message):
    with pytest.raises(InputError, match=message):
        check_model(type("Broken", (Counts,), BREACHES[message] | {"__module__": __name__}))


def test_a_missing_method_or_a_wrong_result_of_another_task_is_named(study_of):
    class Mute(AdoptionModel):
        def learn(self, data):
            pass

    class Bare(Mute):
        def score(self, pairs):
            return pairs.participants

    for model, message in ((Mute, r"must define score\(self, pairs\)"), (Bare, r"must return Scores\(logits\)")):
        with pytest.raises(InputError, match=message):
            check_model(model, study_of("health"))
    with pytest.raises(
        InputError, match=r"subclass of reprolib\.tasks\.ratings\.RatingModel, and it is for the task adop"
    ):
        check_model(Bare, study_of("dae"))
