"""Verdicts across the saved runs of one chapter."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pandas as pd

from reprolib.study.claims import Claim, Condition, Finding, claims_table, judge, judge_across
from reprolib.study.results import Results

REAL_EVIDENCE = ("stand-in", "subset", "original")  # the weakest first

Runs = Mapping[str, Results]


def counted(runs: Runs) -> dict[str, Results]:
    return {
        name: run
        for name, run in runs.items()
        if run.manifest["evidence"] in REAL_EVIDENCE and run.manifest["parameters"]["profile"] != "quick"
    }


def judge_runs(
    claims: Sequence[Claim], runs: Runs, decides: Callable[[Claim, Any], bool], missing: Callable[[Claim], str]
) -> pd.DataFrame:
    """Every claim's verdicts over the runs whose manifest ``decides`` it. ``missing`` is the note where none does."""
    rows = []
    for claim in claims:
        deciding = {name: run for name, run in counted(runs).items() if decides(claim, run.manifest)}
        for condition in claim.conditions:
            rows += verdicts(claim, condition, deciding, len(claims), missing(claim))
    return claims_table(rows)


def verdicts(claim: Claim, condition: Condition, deciding: Runs, n_claims: int, missing: str) -> list[dict[str, Any]]:
    """A row for each deciding run, and one for all of them. ``missing`` is the note where there is none."""
    by_dataset = {name: _findings(run, claim, *condition) for name, run in deciding.items()}
    rows = judge_across(by_dataset, n_claims) if deciding else judge([Finding(claim.id, missing=missing)], n_claims)
    return labelled(rows, condition, deciding)


def labelled(rows: Sequence[Mapping[str, Any]], condition: Condition, deciding: Runs) -> list[dict[str, Any]]:
    """Add what each row rests on: the run that it is named after, or else all."""
    complete = []
    for row in rows:
        runs = {name: run for name, run in deciding.items() if name == row["comparison"]} or deciding
        evidence = {run.manifest["evidence"] for run in runs.values()}
        labels = {
            "dataset": "+".join(runs),
            "profile": "+".join(sorted({run.manifest["parameters"]["profile"] for run in runs.values()})),
            "evidence": next((label for label in REAL_EVIDENCE if label in evidence), ""),
        }
        complete.append({**row, "protocol": condition[0], "recipe": condition[1], **labels})
    return complete


def _findings(run: Results, claim: Claim, protocol: str, recipe: str) -> list[Finding]:
    table = run.table("comparisons")
    rows = table[(table["claim"] == claim.id) & (table["protocol"] == protocol) & (table["recipe"] == recipe)]
    found = [Finding.from_row(row) for row in rows.to_dict("records")]
    return [finding for finding in found if finding.comparison == "all"] or found
