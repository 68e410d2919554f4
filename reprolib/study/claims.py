"""Claims declared as data, and the judge that turns intervals into verdicts."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from reprolib.study.intervals import Estimate
from reprolib.study.results import Results
from reprolib.study.units import Run

ALPHA = 0.05
UNMEASURED = Estimate(*[math.nan] * len(Estimate._fields))
CLAIM_COLUMNS = [
    *("claim", "comparison", "dataset", "protocol", "recipe", "profile", "paper_value"),
    *("estimate", "low", "high", "verdict", "evidence", "note"),
]

Condition = tuple[str, str]  # a protocol and a recipe
CONDITIONS = (("paper", "as-published"), ("paper", "tuned"), ("strict", "tuned"))


class Arm(NamedTuple):
    """One side of a comparison: a model, perhaps at a point of a sweep."""

    model: str
    setting: str = ""


@dataclass(frozen=True)
class Comparison:
    """Says that ``first`` minus ``second`` lies between ``above`` and ``below``. A margin of equality sets both."""

    name: str
    metric: str
    first: Arm
    second: Arm | float
    above: float = 0.0
    below: float = math.inf
    paper_value: float = math.nan
    needs: frozenset[str] = frozenset()  # left out where the data lacks these
    slice: str = ""
    same_data: bool = False  # as the paper's figure came from, so that only the error between repeats counts


@dataclass(frozen=True)
class Claim:
    """A sentence of the paper, as comparisons that must all hold. It is judged under each of its ``conditions``."""

    id: str
    statement: str
    comparisons: tuple[Comparison, ...] = ()
    needs: frozenset[str] = frozenset()  # untestable where the data lacks these
    conditions: tuple[Condition, ...] = CONDITIONS
    our_reading: bool = False  # the paper says it only loosely, which tables mark with †
    of_data: bool = False  # it is about the paper's own data, so a report on the user's leaves it out
    measure: Callable[[Any], list["Finding"]] | None = None  # of the task, for a claim about the data itself


class Finding(NamedTuple):
    """A measured comparison, or with ``missing`` the reason why there is none."""

    claim: str
    comparison: str = "all"
    gap: Estimate = UNMEASURED
    above: float = 0.0
    below: float = math.inf
    reference: float = math.nan  # the second arm's own figure, for a relative difference
    paper_value: float = math.nan
    missing: str = ""

    def as_row(self) -> dict[str, Any]:
        fields = self._asdict()
        return {name: fields.pop(name) for name in ("claim", "comparison")} | fields.pop("gap")._asdict() | fields

    @classmethod
    def from_row(cls, row: Mapping[str, Any]) -> "Finding":
        gap = Estimate(*(row[name] for name in Estimate._fields))
        return cls(gap=gap, **{name: row[name] for name in cls._fields if name != "gap"})

    def verdict(self, alpha: float) -> str:
        if self.missing:
            return "untestable"
        low, high = self.gap.interval(alpha)
        if self.above < low and high < self.below:
            return "reproduced"
        return "contradicted" if high < self.above or low > self.below else "inconclusive"


def findings(claim: Claim, results: Results, under: Condition, available: set[str], tested: set[str]) -> list[Finding]:
    """The claim's comparisons that the data allows. It is untestable if one lacks a model, which ``tested`` names."""
    found, lacking = [], []
    for comparison in (comparison for comparison in claim.comparisons if comparison.needs <= available):
        arms = [arm for arm in (comparison.first, comparison.second) if isinstance(arm, Arm)]
        runs, measured = [Run(*under, *arm) for arm in arms], (comparison.metric, comparison.slice)
        if absent := [arm.model for arm in arms if arm.model not in tested]:
            lacking += absent
        elif not (level := results.estimate(runs[-1], *measured)) or not results.estimate(runs[0], *measured):
            lacking.append(comparison.name)
        else:
            reference = level.mean if isinstance(comparison.second, Arm) else comparison.second
            gap = results.difference(runs[0], runs[1], *measured) if runs[1:] else None
            level = level._replace(unit_error=0.0) if comparison.same_data else level
            claimed = (comparison.above, comparison.below, reference, comparison.paper_value)
            found.append(
                Finding(claim.id, comparison.name, gap or level._replace(mean=level.mean - reference), *claimed)
            )
    missing = f"This run lacks: {', '.join(dict.fromkeys(lacking)) or 'a comparison that the data allows'}."
    return [*found, Finding(claim.id, missing=missing)] if lacking or not found else found


def joint_verdict(found: Sequence[Finding], alpha: float) -> str:
    """Reproduced if all are; contradicted if any is, after correcting for their number."""
    tested = [finding for finding in found if not finding.missing]
    if not tested:
        return "untestable"
    if any(finding.verdict(alpha / len(tested)) == "contradicted" for finding in tested):
        return "contradicted"
    return "reproduced" if all(finding.verdict(alpha) == "reproduced" for finding in found) else "inconclusive"


def judge(found: Sequence[Finding], n_claims: int) -> list[dict[str, Any]]:
    """One claim's rows: one for each comparison, then ``all``. The level is widened for the chapter's claims.

    A finding named ``all`` says why the claim as a whole is untestable, whatever its other findings show.
    """
    alpha = ALPHA / n_claims
    rows = [_row(finding.comparison, [finding], alpha) for finding in found if finding.comparison != "all"]
    return [*rows, _row("all", [finding for finding in found if finding.comparison == "all"] or found, alpha)]


def judge_across(by_dataset: Mapping[str, Sequence[Finding]], n_claims: int) -> list[dict[str, Any]]:
    """One claim's rows where each data set is one comparison."""
    alpha = ALPHA / n_claims
    pooled = [
        finding._replace(comparison=f"{finding.comparison} on {name}")
        for name, found in by_dataset.items()
        for finding in found
    ]
    return [*(_row(name, found, alpha) for name, found in by_dataset.items()), _row("all", pooled, alpha)]


def claims_table(rows: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=CLAIM_COLUMNS)


def _row(name: str, found: Sequence[Finding], alpha: float) -> dict[str, Any]:
    """Several comparisons are summed up by the one that is least favourable to the claim."""
    row = {"claim": found[0].claim, "comparison": name, "verdict": joint_verdict(found, alpha)}
    tested = [finding for finding in found if not finding.missing]
    if not tested:
        return row | {"note": found[0].missing}
    rank = {"contradicted": 0, "inconclusive": 1, "reproduced": 2}
    weakest = min(
        tested, key=lambda one: (rank[one.verdict(alpha)], min(one.gap.mean - one.above, one.below - one.gap.mean))
    )
    notes = [f"Least favourable of {len(tested)}: {weakest.comparison}."] if len(tested) > 1 else []
    if row["verdict"] == "inconclusive" and weakest.verdict(alpha) == "contradicted":
        notes.append("It is not contradicted once the number of comparisons is allowed for.")
    if abs(weakest.gap.mean) < 10 * weakest.reference:  # a ratio to next to nothing says nothing
        notes.append(f"Relative difference {weakest.gap.mean / weakest.reference:+.2%}.")
    low, high = weakest.gap.interval(alpha)
    figures = {"paper_value": weakest.paper_value, "estimate": weakest.gap.mean, "low": low, "high": high}
    return row | figures | {"note": " ".join(notes)}
