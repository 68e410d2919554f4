import pytest

from reprolib.cprfa.parameters import CprfaParameters
from reprolib.errors import InputError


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
        ({"data": None}, "data cannot be None"),
    ],
)
def test_a_mistake_says_what_is_allowed(values, message):
    with pytest.raises(InputError, match=message):
        CprfaParameters.checked(values)


def test_a_notebook_s_other_variables_are_not_parameters():
    namespace = CprfaParameters().model_dump() | {
        "seed": 4,
        "scratch": 1,
        "In": ["scratch = 1", "# Parameters\nseed = 4"],
    }
    assert CprfaParameters.from_notebook(namespace).seed == 4


def test_the_automatic_profile_follows_the_data():
    assert [CprfaParameters().profile_for(evidence) for evidence in ("synthetic", "own")] == ["quick", "standard"]
    assert CprfaParameters(profile="full").profile_for("synthetic") == "full"
