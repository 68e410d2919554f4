"""What each published run used and cost, and whether it has been verified."""

from collections.abc import Iterator, Sequence

import pandas as pd

from _ext.overview import Overview
from reprolib.report import Table
from reprolib.study.results import Results


def data(overviews: Sequence[Overview]) -> Table:
    rows = []
    for name, run in _runs(overviews):
        counts = run.manifest["data"]
        read, used = counts["read"], counts["used"]
        if "users_with_rows" in counts:
            used["users"] = counts["users_with_rows"]
        sizes = [
            f"{used[kind]:,}" + (f" of {total:,}" if used[kind] < total else "") + f" {kind}"
            for kind, total in read.items()
            if total
        ]
        rows.append({"run": name, "evidence": run.manifest["evidence"], "used": "; ".join(sizes)})
    return Table(pd.DataFrame(rows))


def costs(overviews: Sequence[Overview]) -> pd.DataFrame:
    rows = [
        {
            "run": name,
            "profile": run.manifest["parameters"]["profile"],
            "device": run.manifest["device"],
            "CPU minutes": round(run.manifest["cpu_seconds"] / 60),
            "commit": _short(run.manifest["commit"]),
        }
        for name, run in _runs(overviews)
    ]
    return pd.DataFrame(rows)


def verifications(overviews: Sequence[Overview]) -> Table:
    rows = []
    for name, run in _runs(overviews):
        row = {"run": name, "outcome": "not verified"}
        if record := run.source.verification():
            row["outcome"] = "failed" if record["faults"] else "passed"
            row |= {name: f"{record[name]:,}" for name in ("figures", "identical", "loose") if name in record}
            row["commit"] = _short(record["commit"])
        rows.append(row)
    return Table(pd.DataFrame(rows))


def versions(overviews: Sequence[Overview]) -> Table:
    """Every version that some run used."""
    used = pd.DataFrame(run.manifest["versions"] for _, run in _runs(overviews))
    rows = [(package, ", ".join(sorted(used[package].dropna().unique()))) for package in used]
    return Table(pd.DataFrame(rows, columns=["package", "version"]))


def _runs(overviews: Sequence[Overview]) -> Iterator[tuple[str, Results]]:
    return ((f"{overview.name}/{name}", run) for overview in overviews for name, run in overview.runs.items())


def _short(commit: str | None) -> str:
    digest, dash, mark = (commit or "").partition("-")
    return digest[:7] + dash + mark
