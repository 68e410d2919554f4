"""Whether a run's result files follow from each other: repeats, then intervals and differences, then verdicts."""

from collections.abc import Iterator, Sequence
from itertools import repeat

import numpy as np
import pandas as pd

from reprolib.metrics import within_range
from reprolib.study.agreement import LABELS, STORED_DIGITS, name_of
from reprolib.study.claims import Arm, Claim, Finding, judge
from reprolib.study.intervals import Estimate
from reprolib.study.results import Results

JUDGED = ["claim", "comparison", "protocol", "recipe"]


def faults(run: Results, claims: Sequence[Claim]) -> Iterator[str]:
    repeats = {labels: values.to_numpy() for labels, values in run.table("metrics").groupby(LABELS)["value"]}
    for _, row in run.table("intervals").iterrows():
        mean = np.mean(repeats.get(tuple(row[LABELS]), np.nan))
        ends = row[["low", "high"]], Estimate(*row[list(Estimate._fields)]).interval()
        if not (_close(row["mean"], mean) and _close(*(within_range(row["metric"], *pair) for pair in ends))):
            yield f"{name_of(row)}: intervals.csv does not follow from the repeats in metrics.csv"
    declared = {(claim.id, comparison.name): comparison for claim in claims for comparison in claim.comparisons}
    verdicts = []
    for (claim, *under), rows in run.table("comparisons").groupby(["claim", "protocol", "recipe"]):
        found = [Finding.from_row(row) for row in rows.to_dict("records")]
        verdicts += [row | dict(zip(JUDGED[2:], under, strict=True)) for row in judge(found, len(claims))]
        for finding in found:
            if one := declared.get((claim, finding.comparison)):
                first, second = (
                    repeats[*under, *arm, one.slice, one.metric] if isinstance(arm, Arm) else repeat(arm)
                    for arm in (one.first, one.second)
                )
                if not _close(finding.gap.mean, np.mean([a - b for a, b in zip(first, second, strict=False)])):
                    yield f"{claim} {' '.join(under)} {one.name}: comparisons.csv does not follow from metrics.csv"
    yield from misjudged(pd.DataFrame(verdicts), run.table("claims"), "claims.csv")


def misjudged(judged: pd.DataFrame, published: pd.DataFrame, file: str) -> Iterator[str]:
    figures = ["estimate", "low", "high"]
    tables = (table.reindex(columns=[*JUDGED, *figures, "verdict"]).astype(object) for table in (judged, published))
    for _, row in pd.merge(*tables, on=JUDGED, how="outer").iterrows():
        # Of equally unfavourable comparisons, rounding decides whose interval a summary shows.
        compared = figures[:1] if row["comparison"] == "all" else figures
        ours, theirs = (row[[f"{name}_{side}" for name in compared]] for side in "xy")
        if row["verdict_x"] != row["verdict_y"] or not _close(ours, theirs):
            yield f"{' '.join(row[JUDGED])}: {file} does not follow from the comparisons"


def _close(first: object, second: object) -> bool:
    """The files round to six digits, and an interval's ends add up several such roundings."""
    ours, theirs = np.asarray(first, float), np.asarray(second, float)
    return np.allclose(ours, theirs, rtol=10 * STORED_DIGITS, atol=10 * STORED_DIGITS, equal_nan=True)
