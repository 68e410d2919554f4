from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from reprolib import Study
from reprolib.papers.cprfa.experiments import follow_training
from reprolib.papers.cprfa.model import Cprfa
from reprolib.study.dataset import Dataset
from reprolib.tasks.links import datasets
from reprolib.tasks.links.splits import split
from reprolib.tasks.links.task import LinksTask


@pytest.mark.parametrize(
    ("protocol", "model"),
    [
        *((protocol, "lmt") for protocol in ("paper", "strict", "cold")),
        *((protocol, model) for protocol in ("paper", "strict") for model in ("category-pair", "recommended")),
    ],
)
def test_other_test_links_change_no_choice(catalogue, products, protocol, model, monkeypatch):
    test, found = split(catalogue, protocol, 0, 0).test, []
    # Half of the test links become non-links.
    altered = replace(catalogue, links=np.unique(np.vstack([test.training.links, test.held_out[::2]]), axis=0))
    monkeypatch.setattr(LinksTask, "products", products)
    for data in (catalogue, altered):
        monkeypatch.setattr(datasets, "load", lambda _, data=data: Dataset("shop", "synthetic", "demo", data))
        found.append(Study("cprfa", models=model, protocols=protocol, repeats=1, jobs=1).run(protocol, "tuned"))
    first, second = found
    assert first.models["settings"].equals(second.models["settings"])
    assert not first.table("metrics").equals(second.table("metrics"))
    pd.testing.assert_frame_equal(first.table("trials"), second.table("trials"))


def test_a_run_that_diverges_does_not_pass_for_converged(catalogue, products):
    class Diverging(Cprfa):
        def train(self, data, epochs):
            yield from super().train(data, 10)
            yield np.inf

    model = Diverging(products, optimiser="adam", learning_rate=0.01, rescaled=True)
    units = follow_training(model, split(catalogue, "paper", 0, 0).validation, epochs=20, every=10)
    accuracy = units.groupby("setting")["value"].mean()
    assert accuracy["epochs=10"] > 0.7 and accuracy["epochs=20"] == 0.5
