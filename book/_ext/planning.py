"""The method page's tables: how often the judge errs in simulation, and the plan's power and cost."""

from pathlib import Path

import pandas as pd

from reprolib.report import Table
from reprolib.study.plan import Plan

BOOK = Path(__file__).parents[1]


def judge_errors() -> pd.DataFrame:
    return pd.read_csv(BOOK / "results/benchmarks/judge_errors.csv")


def cpu_hours() -> float:
    return pd.read_csv(BOOK / "results/benchmarks/plan_cost.csv")["CPU hours"].sum()


def error_table(errors: pd.DataFrame) -> Table:
    """For each kind of noise and of claim: the worst share of false verdicts, and how often the truth was found."""
    by_gain = {gain: rows.set_index(["noise", "claim"]) for gain, rows in errors.groupby("true gain")}
    columns = {
        "false, at most": errors.groupby(["noise", "claim"], sort=False)["false"].max(),
        "no gain is found": by_gain[0]["no-gain"],
        "twice the margin is found": by_gain[2]["reproduced"],
    }
    return Table(pd.DataFrame(columns).map("{:.1%}".format).reset_index(names=["noise from", "claim"]))


def power_table() -> Table:
    rows = [
        (
            claim,
            under,
            f"{power['no_effect']:.0%}",
            f"{power['twice_the_margin']:.0%}",
            power.get("aim_needs", ""),
        )
        for claim, entry in Plan.read(BOOK / "plan.yml").claims.items()
        for under, power in entry.get("power", {}).items()
    ]
    return Table(rows, columns=["claim", "under", "no effect", "twice the margin", "80% needs"])
