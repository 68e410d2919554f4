"""Check a rerun of the plan, as on a GPU, against the published runs of that plan.

Run as: python book/agreement.py RERUN/results [PUBLISHED/results]

Another device draws other random numbers, so its figures cannot be equal. A headline figure disagrees if its paired
difference from the published one surely exceeds the tolerance, at 5% for all of a run's figures together.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

from reprolib import Results, Run

TOLERANCE = 0.002


def disagreements(rerun: Results, published: Results) -> Iterator[str]:
    rows = published.select(metric=[best["metric"] for best in published.manifest["best"]])
    for row in rows.itertuples():
        run = Run(row.protocol, row.recipe, row.model)
        name, gap = f"{row.model} ({row.protocol}, {row.recipe})", rerun.difference(run, run, row.metric, "", published)
        if gap is None:
            yield f"{name} has no {row.metric}."
            continue
        low, high = gap._replace(unit_error=0.0).interval(0.05 / len(rows))  # both have the same test units
        if low > TOLERANCE or high < -TOLERANCE:
            yield f"The {row.metric} of {name} has moved by {gap.mean:+.4f} from {row.mean:.4f}."


def main(reruns: str, results: str = str(Path(__file__).with_name("results"))) -> int:
    folders, faults = [file.parent for file in sorted(Path(reruns).glob("*/*/manifest.json"))], []
    for folder in folders:
        name, rerun = folder.relative_to(reruns), Results.read(folder)
        published = Results.read(results / name) if (results / name).exists() else None
        if not published or published.manifest.get("splits") != rerun.manifest["splits"]:
            print(f"{name}: not compared, since the book has no run with these splits.")
            continue
        faults += (found := list(disagreements(rerun, published)))
        print(f"{name}: {'disagrees' if found else 'agrees'}.", *found, sep="\n  ")
    if not folders:
        print(f"{reruns} holds no run.")
    return int(bool(faults) or not folders)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
