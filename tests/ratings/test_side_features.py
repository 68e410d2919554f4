import pandas as pd

from reprolib.data.attributes import regions, years
from reprolib.tasks.ratings.side_features import features


def text(*values):
    return pd.Series(values, dtype=str)


def test_regions_come_from_well_formed_zip_codes_only():
    codes = text("02460", "98107-2117", "5849574", "345567", "2020", "V3N4P", "")
    assert regions(codes).tolist() == ["0", "9", "", "", "", "", ""]
    assert regions(text("2460", "98107")).tolist() == ["0", "9"]


def test_the_year_is_the_last_in_brackets_with_or_without_a_space():
    titles = text("Tide (1995)", "Tide(1996)", "2001 (1984) (1968)", "Tide (1995) (V)", "1917")
    assert years(titles).tolist() == ["1995", "1996", "1968", "1995", ""]


def test_gender_and_year_are_coded_as_in_the_paper():
    table = pd.DataFrame({"id": list("abcd"), "gender": ["F", "m", "Female", ""]})
    table["title"] = ["A (1920)", "B (2000)", "C (1940)", "D"]
    assert features(table).to_dict("list") == {"gender": [0.5, -0.5, 0.5, 0], "year": [-0.5, 0.5, -0.25, 0]}


def test_common_values_become_indicators_and_names_do_not():
    ids = [f"person {number}" for number in range(12)]
    table = pd.DataFrame({"id": ids, "name": ids, "genres": ["A|B"] * 5 + ["B"] * 5 + ["rare", ""]})
    assert features(table).sum().to_dict() == {"genres=A": 5, "genres=B": 10}


def test_no_attributes_give_no_features():
    assert features(pd.DataFrame({"id": ["a", "b"]})).shape == (2, 0)
