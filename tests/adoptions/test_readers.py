from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from reprolib.data.adoptions import AdoptionSet
from reprolib.errors import InputError
from reprolib.tasks.adoptions import datasets
from reprolib.tasks.adoptions.datasets import read
from reprolib.tasks.adoptions.fields import encode, learn_fields
from reprolib.tasks.adoptions.parameters import AdoptionParameters

HEADER = "user_id,item_id,timestamp,outcome"
CLEAN = [HEADER, "007,a,2024-01-31,true", "7,a,2024-02-01,false", "7,b,2024-02-13,"]
INFO = "code_module,code_presentation,id_student,gender,age_band,num_of_prev_attempts,studied_credits,final_result"


def oulad(write_tables, result="Withdrawn", private="0,60", left="12"):
    return write_tables(
        studentInfo=[INFO, f"AAA,2013J,1,F,0-35,{private},{result}", "AAA,2014B,1,F,35-55,1,60,Distinction"],
        courses=["code_module,code_presentation,module_presentation_length", "AAA,2013J,268", "AAA,2014B,241"],
        studentRegistration=[
            "code_module,code_presentation,id_student,date_registration,date_unregistration",
            f"AAA,2013J,1,-30,{left}",
            "AAA,2014B,1,?,",
        ],
    )


def test_outcomes_are_true_false_or_blank(write_tables):
    data = read(write_tables(adoptions=CLEAN))
    assert data.users["user_id"].tolist() == ["007", "7"]
    np.testing.assert_equal(data.adoptions["outcome"].to_numpy(), [1, 0, np.nan])


def test_a_spreadsheets_export_means_the_same(write_tables):
    saved = [
        "Outcome;UserId;Item ID;Timestamp",
        " ;7;b;13/02/2024",
        "NO;7;a;01/02/2024",
        ";;;",
        *["1;007;a;31/01/2024"] * 2,
    ]
    data = read(write_tables("saved", adoptions=saved))
    assert (data.digest, data.dropped) == (read(write_tables(adoptions=CLEAN)).digest, {"repeated adoption": 1})


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([*CLEAN, "8,a,2024-03-01,maybe"], "line 5: the outcome 'maybe' is neither true, false nor blank"),
        ([*CLEAN, "8,a,2024-03-01,2"], "line 5: the outcome '2'"),
        ([*CLEAN, "7,a,2024-02-01,true"], "line 5: an earlier line gives this adoption another outcome"),
        ([*CLEAN, "8,a,,true"], "line 5: timestamp is blank"),
        ([f"{HEADER},outcome_timestamp", "1,a,2024-02-01,true,2024-01-01"], "line 2: outcome_timestamp is before"),
        (["user_id,item_id,timestamp,result", "1,a,5,true"], "no column outcome, but it has result"),
        ([HEADER], "has no adoptions"),
    ],
)
def test_bad_adoptions_are_refused_with_their_cause(lines, message, write_tables):
    with pytest.raises(InputError, match=message):
        read(write_tables(adoptions=lines))


def test_four_stars_are_a_success_and_other_scales_are_refused(write_tables):
    ratings = ["userId,movieId,rating,timestamp", "1,a,3.5,1", "1,b,4,2"]
    assert read(write_tables(ratings=ratings)).adoptions["outcome"].tolist() == [0, 1]
    with pytest.raises(InputError, match="go up to 5"):
        read(write_tables(ratings=[*ratings, "2,a,9,3"]))


def test_an_oulad_result_is_known_only_when_its_term_ends(write_tables):
    data = read(oulad(write_tables))
    dates = data.adoptions[["time", "known"]].map(lambda seconds: str(pd.Timestamp(seconds, unit="s").date()))
    assert dates.to_numpy().tolist() == [["2013-09-01", "2014-06-26"], ["2014-02-01", "2014-09-30"]]
    assert data.adoptions["outcome"].tolist() == [0, 1]
    assert (data.users["age_band"].tolist(), data.items["offered_in"].tolist()) == (["0-35"], ["2013J", "2014B"])


def test_oulads_telling_columns_are_not_read(write_tables):
    usual = read(oulad(write_tables)).digest
    assert read(oulad(write_tables, private="3,120", left="")).digest == usual
    assert read(oulad(write_tables, result="Pass")).digest != usual
    with pytest.raises(InputError, match="line 2: the final_result"):
        read(oulad(write_tables, result="Unknown"))


def test_a_damaged_coat_file_is_refused(coat_folder):
    assert read(coat_folder).items["color"][:2].tolist() == ["red", "navy"]
    with Path(coat_folder, "test.ascii").open("a") as file:
        file.write("0 1")
    with pytest.raises(InputError, match="line 61"):
        read(coat_folder)


def test_fields_are_learned_from_training_rows_alone():
    users = pd.DataFrame({"user_id": list("abc"), "tags": ["x|Y", "y", "z"], "same": "1"})
    items = pd.DataFrame({"item_id": list("pqr"), "days": ["7", "30", "900"]})
    rows = pd.DataFrame({"user": [0, 1] * 10, "item": [0, 1] * 10})
    data = AdoptionSet(users, items, rows.assign(time=1.0), Counter())
    fields = learn_fields(data, rows, np.array([], int), has_outcomes=True)
    assert [(field.column, field.place) for field in fields.user] == [("tags", 0), ("tags", 1)]
    assert fields.user_codes.tolist() == [[1, 2], [2, 0], [0, 0]]
    assert (fields.item_codes - [field.unknown for field in fields.item]).tolist() == [[1, 1], [2, 2], [2, 0]]
    assert encode(fields.user, pd.DataFrame(index=[0])).tolist() == [[0, 0]]


def test_the_dials_are_refused_on_real_data(write_tables):
    with pytest.raises(InputError, match="dials of the simulator"):
        datasets.load(AdoptionParameters(data=str(write_tables(adoptions=CLEAN)), personal_effect=0))


@pytest.mark.parametrize(
    ("file", "name", "adoptions", "rate"),
    [("ml-1m.zip", "ml-1m", 1_000_209, 0.575), ("oulad", "oulad", 32_593, 0.472), ("coat.zip", "coat", 6_960, 0.274)],
)
def test_the_published_sets_are_recognised(real_data, file, name, adoptions, rate):
    found = datasets.load(AdoptionParameters(data=str(real_data / file)))
    assert (found.name, found.evidence, len(found.content.adoptions)) == (name, "stand-in", adoptions)
    assert found.content.adoptions["outcome"].mean() == pytest.approx(rate, abs=0.0005)
