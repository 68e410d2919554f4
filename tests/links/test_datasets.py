import shutil

import numpy as np
import pytest

from reprolib.errors import InputError
from reprolib.tasks.links import datasets, demo
from reprolib.tasks.links.parameters import LinkParameters


def load(**parameters):
    return datasets.load(LinkParameters(**parameters))


@pytest.fixture
def root(tmp_path, monkeypatch):
    demo.write(tmp_path / "amazon", seed=0, n_products=20)
    shutil.copy(tmp_path / "amazon/meta_Demo.json.gz", tmp_path / "amazon/meta_Digital_Music.json.gz")
    monkeypatch.setenv("REPROLIB_DATA", str(tmp_path))
    return tmp_path


def test_with_no_data_auto_is_the_demo_and_follows_the_seed():
    assert (load().name, load().evidence) == ("demo", "synthetic")
    assert load().content.digest == load(data="demo").content.digest != load(seed=1).content.digest


def test_short_names_full_names_and_paths(root):
    assert [load(category=name).name for name in ("music", "Digital_Music", "Demo")] == ["music", "music", "Demo"]
    assert load(data="./amazon", category="music").evidence == "own"
    assert load(data=str(root / "amazon/meta_Demo.json.gz")).name == "Demo"


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"category": "electronics"}, "no meta_Electronics file.*Demo, music.*-p data amazon"),
        ({"category": "musik"}, "Did you mean 'music'"),
        ({"data": "demo", "category": "clothng"}, "Did you mean 'clothing'"),
        ({"data": "nowhere.zip"}, "no file or folder at nowhere"),
        ({"data": "demoo"}, "Did you mean 'demo'"),
        ({"data": "amazon/ratings_Demo.csv", "category": "music"}, "not a catalogue"),
        ({"data": "."}, "neither an items"),
    ],
)
def test_missing_data_is_an_error_and_never_the_demo(root, parameters, message):
    with pytest.raises(InputError, match=message):
        load(**parameters)


def test_a_wrong_data_root_is_an_error(monkeypatch):
    monkeypatch.setenv("REPROLIB_DATA", "nowhere")
    with pytest.raises(InputError, match="REPROLIB_DATA"):
        load()


def test_a_subset_keeps_every_link_and_rating_of_its_products(catalogue):
    def named_links(data):
        return set(map(tuple, data.items["item_id"].to_numpy()[data.links].tolist()))

    subset = datasets.dense_subset(catalogue, 400, None, seed=0)
    kept = set(subset.items["item_id"])
    assert 350 < len(subset.links) <= 400
    assert named_links(subset) == {link for link in named_links(catalogue) if set(link) <= kept}
    rated = catalogue.items["item_id"].isin(kept).to_numpy()[catalogue.ratings["item"]]
    np.testing.assert_array_equal(subset.ratings["count"], catalogue.ratings["count"][rated])
    assert len(subset.links) > 1.3 * len(catalogue.links) * (len(kept) / len(catalogue.items)) ** 2
    assert len(datasets.dense_subset(catalogue, None, 50, seed=0).items) == 50
    assert datasets.dense_subset(catalogue, len(catalogue.links), None, seed=0) is catalogue


@pytest.mark.parametrize(
    ("data", "name", "evidence", "n_products", "n_links"),
    [
        ("auto", "music", "subset", 7419, 45706),
        ("auto", "clothing", "subset", 23033, 254264),
        ("auto", "cell_phones", "subset", 10429, 235458),
        ("mango.zip", "mango", "stand-in", 4790, 72202),
        ("ikea.zip", "ikea", "stand-in", 2060, 47808),
    ],
)
def test_real_catalogues_are_recognised(real_data, monkeypatch, data, name, evidence, n_products, n_links):
    monkeypatch.setenv("REPROLIB_DATA", str(real_data))
    dataset = load(data=data, category=name)
    assert (dataset.name, dataset.evidence) == (name, evidence)
    assert (len(dataset.content.items), len(dataset.content.links)) == (n_products, n_links)
