from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reprolib.data.times import parse_times
from reprolib.errors import InputError


def parse(*values):
    return parse_times(pd.Series(values, index=range(2, len(values) + 2), dtype=str), Path("t.csv")).tolist()


@given(st.integers(2 * 10**8, 4 * 10**9))
def test_every_spelling_of_a_moment_is_the_same(seconds):
    moment = datetime.fromtimestamp(seconds, UTC)
    spellings = [f"{seconds}", f"{seconds}.0", f"{seconds}000", moment.isoformat(), f"{moment:%Y-%m-%d %H:%M:%S}"]
    assert parse(*spellings) == [seconds] * 5


def test_one_date_settles_the_order_of_day_and_month_for_all():
    expected = parse("2024-01-31", "2024-02-01 09:30")
    assert parse("31.01.2024", "01.02.2024 09:30") == parse("1/31/2024", "2/1/2024 9:30") == expected


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (("01/01/2024", "01/02/2024"), "line 3: .* day or month first"),
        (("31/01/2024", "01/31/2024"), "line 3: .* neither a date"),
        (("1.70671E+09",), "rounded by a spreadsheet"),
        (("100", ""), "line 3"),
        (("2024-01-31", "45322.58"), "line 3: .* bare number among dates"),
        (("20240201", "2024-01-31"), "line 2: .* bare number among dates"),
    ],
)
def test_what_is_unclear_is_refused(values, message):
    with pytest.raises(InputError, match=message):
        parse(*values)
