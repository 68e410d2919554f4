import pytest
import torch

from reprolib.errors import InputError
from reprolib.study.parameters import parse_settings
from reprolib.tasks.links.parameters import LinkParameters


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"categroy": "clothing"}, "Did you mean 'category'"),
        ({"profile": "fast"}, "'quick', 'standard' or 'full'"),
        ({"seed": "one"}, "seed cannot be 'one'.*integer"),
        ({"seed": True}, "seed"),
        ({"seed": -1}, "greater than or equal to 0"),
        ({"scheduler": "cluster"}, "address of a Dask scheduler"),
        ({"device": "gpu"}, "'cpu', 'cuda'"),
        ({"device": "cuda:99"}, "CUDA devices"),
        ({"repeats": -1}, "repeats cannot be -1"),
        ({"settings": "noise=0.3"}, "pairs such as"),
        ({"settings": "a.b=1,a.b=2"}, "a.b twice"),
        ({"data": None}, "data cannot be None"),
    ],
)
def test_a_mistake_says_what_is_allowed(values, message):
    with pytest.raises(InputError, match=message):
        LinkParameters.checked(values)


def test_a_notebook_s_other_variables_are_not_parameters():
    namespace = LinkParameters().model_dump() | {
        "seed": 4,
        "scratch": 1,
        "In": ["scratch = 1", "# Parameters\nseed = 4"],
    }
    assert LinkParameters.in_notebook(namespace) == LinkParameters(seed=4).model_dump()


def test_the_automatic_profile_follows_the_data():
    assert [LinkParameters().profile_for(evidence) for evidence in ("synthetic", "own")] == ["quick", "standard"]
    assert LinkParameters(profile="full").profile_for("synthetic") == "full"


@pytest.mark.parametrize(
    "given",
    [
        "dae.noise=0.3, dae.ranking=rating,x-y.sizes=[1, 2],x-y.on=true,",
        {"dae.noise": 0.3, "dae": {"ranking": "rating"}, "x-y": {"sizes": [1, 2], "on": True}},
    ],
)
def test_settings_mean_the_same_as_text_and_as_a_mapping(given):
    expected = {("dae", "noise"): 0.3, ("dae", "ranking"): "rating", ("x-y", "sizes"): [1, 2], ("x-y", "on"): True}
    assert parse_settings(LinkParameters.checked({"settings": given}).settings) == expected


@pytest.mark.skipif(torch.cuda.is_available(), reason="it needs a machine where CUDA fails")
def test_a_gpu_that_is_counted_but_cannot_be_used_is_refused(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    with pytest.raises(InputError, match="cannot use that GPU"):
        LinkParameters.checked({"device": "cuda"})
