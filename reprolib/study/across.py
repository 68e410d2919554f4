"""Verdicts across the saved runs of one chapter. Each part on each deciding data set is a part of the claim."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import pandas as pd

from reprolib.study.claims import Claim, Condition
from reprolib.study.findings import WHOLE, Finding, findings
from reprolib.study.judge import claims_table, judge
from reprolib.study.results import Results

REAL_EVIDENCE = ("stand-in", "subset", "original")  # the weakest first

Runs = Mapping[str, Results]


class Evidence(NamedTuple):
    """What a study has on one claim under one protocol and recipe."""

    found: list[Finding]
    runs: Runs  # that it comes from
    remark: str = ""  # for the note of its verdict


# A paper's way to gather it from the runs that count.
Gather = Callable[[Claim, Condition, Runs], Evidence]


def counted(runs: Runs) -> dict[str, Results]:
    return {
        name: run
        for name, run in runs.items()
        if run.manifest["evidence"] in REAL_EVIDENCE and run.manifest["parameters"]["profile"] != "quick"
    }


def on(name: str, found: Sequence[Finding]) -> list[Finding]:
    """The findings of one data set, as parts of their own."""
    return [
        finding._replace(
            comparison=f"{finding.comparison} on {name}",
            part=name if not finding.part else f"{name}: {finding.part}",
        )
        for finding in found
    ]


def from_each(claim: Claim, under: Condition, deciding: Runs, missing: str) -> Evidence:
    """The claim's findings in each deciding run that can test it. ``missing`` is the note where there is none."""
    by_run = {name: findings(claim, run, under) for name, run in deciding.items()}
    testing = {name: run for name, run in deciding.items() if by_run[name][-1].part != WHOLE}
    found = [finding for name in testing for finding in on(name, by_run[name])]
    return Evidence(found or [Finding(claim.id, missing=missing)], testing)


def judge_runs(
    claims: Sequence[Claim], gather: Gather, runs: Runs, planned: Mapping[str, Sequence[str]] = {}
) -> dict[str, pd.DataFrame]:
    """The tables `claims`, with a row for each deciding run by itself and one for all, and `parts`.

    A claim is untestable while one of the runs that are ``planned`` to decide it is missing.
    """
    verdicts, parts, real = [], [], counted(runs)
    for claim in claims:
        for under in claim.conditions:
            found, deciding, remark = gather(claim, under, real)
            for name in (name for name in planned.get(claim.id, ()) if name not in real):
                found.append(Finding(claim.id, part=name, missing=f"The planned run on {name} is missing."))
            judged = judge(found)
            if judged.whole["verdict"] != "untestable":
                judged.whole["note"] = f"{judged.whole['note']} {remark}".strip()
            for name, run in deciding.items():
                if own := [finding for finding in found if finding.part.partition(":")[0] == name]:
                    verdicts.append(judge(own).whole | {"comparison": name} | _labels(under, {name: run}))
            verdicts.append(judged.whole | _labels(under, deciding))
            for row in judged.parts:
                name = row["part"].partition(":")[0]
                parts.append(row | _labels(under, {name: deciding[name]} if name in deciding else deciding))
    return {"claims": claims_table(verdicts), "parts": claims_table(parts)}


def _labels(under: Condition, runs: Runs) -> dict[str, str]:
    """What a row rests on."""
    evidence = {run.manifest["evidence"] for run in runs.values()}
    return {
        "protocol": under[0],
        "recipe": under[1],
        "dataset": "+".join(runs),
        "profile": "+".join(sorted({run.manifest["parameters"]["profile"] for run in runs.values()})),
        "evidence": next((label for label in REAL_EVIDENCE if label in evidence), ""),
    }
