"""CSV files in which text stays text."""

import re
from typing import Any

import pandas as pd

FORMULA = re.compile(r"(?![-+]\d+\Z)[=+\-@\t\r]")  # a signed whole number may be an id, and does nothing


def csv_bytes(table: pd.DataFrame, digits: int = 6) -> bytes:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def inert(cell: Any) -> Any:
        return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell

    return table.map(inert).to_csv(index=False, float_format=f"%.{digits}g", lineterminator="\n").encode()
