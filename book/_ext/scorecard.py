"""Every claim of the study with its verdicts, as a table and as a picture."""

import textwrap
from collections.abc import Sequence
from html import escape

import pandas as pd
from IPython.display import HTML
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from _ext.overview import Overview
from _ext.quoting import signed
from reprolib.report import display, plots
from reprolib.study.claims import Claim

# Where a claim is not judged on tuned models under a column's protocol, the next condition stands in.
COLUMNS = {"paper": [("paper", "tuned"), ("paper", "as-published")], "strict": [("strict", "tuned"), ("cold", "tuned")]}
HEADINGS = ("Claim", "The paper's value, and ours", "Under paper", "Under strict", "Evidence")
LOOKS = {
    "reproduced": ("#7fd1b9", "✓"),
    "contradicted": ("#f0a673", "✗"),
    "no-gain": ("#f5dc8c", "0"),
    "mixed": ("#b9c6ee", "±"),
    "inconclusive": ("#d9d9d9", "?"),
    "untestable": ("white", "–"),
}


def verdicts(overviews: Sequence[Overview]) -> pd.DataFrame:
    """The overall row of each claim for each column in which it is judged."""
    rows = []
    for overview in overviews:
        overall = overview.claims.query("comparison == 'all'").set_index(["claim", "protocol", "recipe"], drop=False)
        for claim in overview.declared:
            for column, conditions in COLUMNS.items():
                if under := next((one for one in conditions if one in claim.conditions), None):
                    rows.append({**overall.loc[claim.id, *under], "chapter": overview.name, "column": column})
    return pd.DataFrame(rows)


def tally(overviews: Sequence[Overview]) -> pd.DataFrame:
    """How many claims have each verdict in each column."""
    rows = verdicts(overviews)
    return pd.crosstab(rows["column"], rows["verdict"]).reindex(columns=list(LOOKS), fill_value=0)


def in_words(overviews: Sequence[Overview]) -> str:
    return "; ".join(f"{row.claim} {row.column} {row.verdict}" for row in verdicts(overviews).itertuples())


def table(overviews: Sequence[Overview]) -> HTML:
    judged, parts = verdicts(overviews), []
    for overview in overviews:
        parts.append(f'<tr class="paper"><th colspan="{len(HEADINGS)}">{escape(overview.title)}</th></tr>')
        parts += [_row(overview, claim, judged[judged["claim"] == claim.id]) for claim in overview.declared]
    head = "".join(f'<th scope="col">{heading}</th>' for heading in HEADINGS)
    markup = f"<thead><tr>{head}</tr></thead><tbody>{''.join(parts)}</tbody>"
    return HTML(f'<table class="scorecard {display.NO_MATH}">{markup}</table>')


def picture(overviews: Sequence[Overview]) -> Figure:
    judged = verdicts(overviews)
    figure, axes = plots.panels(len(overviews), 1.65, share_y=True, widths=[len(one.declared) for one in overviews])
    for ax, overview in zip(axes, overviews, strict=True):
        ids = [claim.id for claim in overview.declared]
        for row in judged[judged["chapter"] == overview.name].itertuples():
            (colour, sign), x, y = LOOKS[row.verdict], ids.index(row.claim), list(COLUMNS).index(row.column)
            ax.barh(y, 0.88, 0.88, x - 0.44, color=colour, edgecolor="0.6", linewidth=0.5)
            ax.text(x, y, sign, ha="center", va="center", color="0.1", family="DejaVu Sans")
        ax.set_xticks(range(len(ids)), ids, fontsize=7.5)
        ax.set(xlabel=textwrap.fill(overview.title, 20), xlim=(-0.5, len(ids) - 0.5), ylim=(1.5, -0.5), frame_on=False)
        ax.grid(visible=False)
    axes[0].set_yticks(range(len(COLUMNS)), COLUMNS)
    axes[0].set_ylabel("protocol")
    shown = {name: look for name, look in LOOKS.items() if name in set(judged["verdict"])}
    keys = [Patch(fc=colour, ec="0.6", label=f"{sign} {name}") for name, (colour, sign) in shown.items()]
    figure.legend(
        handles=keys, loc="outside upper center", ncols=len(keys), frameon=False, prop={"family": "DejaVu Sans"}
    )
    return figure


def _row(overview: Overview, claim: Claim, judged: pd.DataFrame) -> str:
    link = f'<a href="{overview.name}.html#figure-{claim.id.lower()}">{claim.id}</a>{"†" * claim.our_reading}'
    by_column = {row["column"]: _verdict(row) for _, row in judged.iterrows()}
    kind, runs = judged.iloc[-1][["evidence", "dataset"]].fillna("")
    cells = [
        _sizes(overview, claim) or _small("none in our copy"),
        *(by_column.get(column, _small("does not apply")) for column in COLUMNS),
        escape(kind or "none") + _small(runs.replace("+", ", ")),
    ]
    labelled = (f'<td data-label="{name}">{cell}</td>' for name, cell in zip(HEADINGS[1:], cells, strict=True))
    return f'<tr><th scope="row">{link} {escape(claim.statement)}</th>{"".join(labelled)}</tr>'


def _verdict(row: pd.Series) -> str:
    badge = f'<span class="verdict {row["verdict"]}">{row["verdict"]}</span>'
    if row["verdict"] == "untestable":
        return badge + _small(row["note"])
    # The note names the comparison that the figures belong to, where the claim has several.
    first = row["note"].partition(". ")[0].rstrip(".")
    about = [first.partition(": ")[2]] if first.startswith("Least favourable") else []
    about += [name for name in (row["protocol"], row["recipe"]) if name not in (row["column"], "tuned")]
    figures = row[["estimate", "low", "high"]]
    digits = 3 if figures.abs().min() > 0.001 else 4
    return f"{badge}<div>{signed(figures, digits)}</div>{_small('; '.join(about))}"


def _sizes(overview: Overview, claim: Claim) -> str:
    parts = []
    for _, row in overview.sizes.query("claim == @claim.id").drop_duplicates("comparison").iterrows():
        ours = row[["mean", "low", "high"]].astype(float)
        if row["paper_value"] > 1:  # a count, from which ours is stored as a difference
            theirs, figure = f"{row['paper_value']:,g}", signed(ours + row["paper_value"], digits=1).replace("+", "")
        else:
            theirs, figure = f"{row['paper_value']:+.2%}", f"{signed(100 * ours, digits=1)} points"
        parts.append(f"<div>{theirs}; ours {figure}</div>{_small(row['comparison'])}")
    return "".join(parts)


def _small(words: str) -> str:
    return f"<small>{escape(words)}</small>" if words else ""
