"""The Open University Learning Analytics Dataset: to enrol is to adopt, and to pass is a success."""

import pandas as pd

from reprolib.data.adoptions import OFFERED_IN, AdoptionSet, adoption_set
from reprolib.data.files import Location, find_required, line_error
from reprolib.data.interactions import Source
from reprolib.data.numbers import parse_numbers
from reprolib.data.reading import Reading
from reprolib.data.tables import Wanted, read_table
from reprolib.data.times import DAY

COURSE = ["code_module", "code_presentation"]
# The other columns exist only for a course that was taken, and `date_unregistration` gives its result away.
TRAITS = ["gender", "region", "highest_education", "imd_band", "age_band", "disability"]
RESULTS = {"Distinction": 1.0, "Pass": 1.0, "Fail": 0.0, "Withdrawn": 0.0}
FIRST_DAYS = {"B": "-02-01", "J": "-10-01"}  # the data gives only the month


def read_oulad(folder: Location) -> AdoptionSet:
    """An item is a module in one term. An adoption dates from the registration, and its result from the term's end."""
    info = _read(folder, "studentInfo.csv", "id_student", "final_result")
    courses = _read(folder, "courses.csv", "module_presentation_length")
    registered = _read(folder, "studentRegistration.csv", "id_student")
    table, term = info.table, info.table["code_presentation"]
    start = pd.to_datetime(term.str[:4] + term.str[4:].map(FIRST_DAYS), format="%Y-%m-%d", errors="coerce")
    days = courses.table.drop_duplicates("item_id").set_index("item_id")["module_presentation_length"]
    length, outcome = table["item_id"].map(days), table["final_result"].map(RESULTS)
    for what, values in {"term": start, "course": length, "final_result": outcome}.items():
        if values.isna().any():
            raise line_error(info.file, values.isna().idxmax(), f"the {what} is not one of OULAD's")
    pair, seconds = ["id_student", "item_id"], (start - pd.Timestamp(0, unit="s")).dt.total_seconds()
    dates = registered.table.reindex(columns=[*pair, "date_registration"], fill_value="").replace(["", "?"], "0")
    dates["day"] = parse_numbers(dates["date_registration"], registered.file, "date_registration")
    day = table[pair].merge(dates.drop_duplicates(pair), how="left")["day"].fillna(0).to_numpy()
    rows = table[["item_id"]].assign(user_id=table["id_student"], time=seconds + DAY * day, outcome=outcome)
    rows["known"] = seconds + DAY * parse_numbers(length, info.file, "length of the course")
    # A student's age band can change, and the later one would tell of a later enrolment.
    first = rows.sort_values(["time", "item_id"]).drop_duplicates("user_id")
    users = table.reindex(index=first.index, columns=TRAITS, fill_value="").replace("?", "")
    return adoption_set(
        Source(info.file, rows),
        Source(info.file, users.assign(user_id=first["user_id"])),
        Source(courses.file, _items(courses.table)),
    )


def _items(courses: pd.DataFrame) -> pd.DataFrame:
    names = {"code_module": "module", "code_presentation": OFFERED_IN, "module_presentation_length": "days"}
    return courses[["item_id", *names]].rename(columns=names).assign(month=courses["code_presentation"].str[4:])


def _read(folder: Location, name: str, *columns: str) -> Source:
    file = find_required(folder, name)
    table = read_table(file, Wanted([*COURSE, *columns]), Reading())
    return Source(file, table.assign(item_id=table["code_module"] + "-" + table["code_presentation"]))
