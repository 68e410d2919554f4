"""The verdict of each comparison, part and claim, from its interval and its margin."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from reprolib.study.claims import Claim
from reprolib.study.findings import WHOLE, Finding, findings
from reprolib.study.results import Results

ALPHA = 0.05  # the most that a claim's verdict is false; half of it goes to each side
VERDICTS = (
    "contradicted",
    "no-gain",
    "mixed",
    "inconclusive",
    "reproduced",
    "untestable",
)  # the least favourable first
REFUTED = {"contradicted", "no-gain"}
COLUMNS = [
    *("claim", "comparison", "dataset", "protocol", "recipe", "profile", "paper_value"),
    *("estimate", "low", "high", "verdict", "evidence", "note"),
    *("part", "margin", "size", "if_margin_halved", "if_margin_doubled"),
]
Row = dict[str, Any]


class Judged(NamedTuple):
    """The rows of one claim."""

    comparisons: list[Row]
    parts: list[Row]
    whole: Row


def verdict_of_comparison(finding: Finding, shared_by: int = 1, scale: float = 1.0, parts: int = 1) -> str:
    """What speaks against the claim must hold for all the comparisons that it is ``shared_by`` at once.

    What speaks for it needs no such correction, since a part needs every one of its comparisons, unless one of
    several ``parts`` would be enough. The margin is multiplied by ``scale``.
    """
    (low, high), (wide_low, wide_high) = (_gain(finding, ALPHA / count) for count in (parts, shared_by))
    margin = scale * finding.margin
    if _is_equality(finding):
        if -margin < low and high < margin:
            return "reproduced"
        return "contradicted" if wide_high < -margin or margin < wide_low else "inconclusive"
    if low > 0:
        return "reproduced"
    if wide_high < 0 and wide_low <= -margin:
        return "contradicted"
    return "no-gain" if _is_under_margin(finding, shared_by, scale) else "inconclusive"


def verdict_of_part(found: Sequence[Finding], shared_by: int, scale: float = 1.0, parts: int = 1) -> str:
    """One that is not reproduced shows no gain if any of its comparisons is surely under the margin."""
    if any(finding.missing for finding in found):
        return "untestable"
    verdict = min((verdict_of_comparison(finding, shared_by, scale, parts) for finding in found), key=VERDICTS.index)
    is_small = any(_is_under_margin(finding, shared_by, scale) for finding in found)
    return "no-gain" if verdict == "inconclusive" and is_small else verdict


def verdict_of_claim(found: Sequence[Finding], scale: float = 1.0) -> str:
    """From the findings of all its parts."""
    parts, shared_by = _parts(found).values(), _count(found)
    verdicts = {verdict_of_part(part, shared_by, scale) for part in parts}
    if "untestable" in verdicts or len(verdicts) == 1:
        return max(verdicts, key=VERDICTS.index)
    if "reproduced" not in verdicts:
        return "contradicted" if "contradicted" in verdicts else "inconclusive"
    is_firm = any(verdict_of_part(part, shared_by, scale, len(parts)) == "reproduced" for part in parts)
    return "mixed" if is_firm and verdicts & REFUTED else "inconclusive"


def judge(found: Sequence[Finding]) -> Judged:
    """A row of several comparisons has the figures of the one that is least favourable to the claim."""
    shared_by, scales = _count(found), {"verdict": 1.0, "if_margin_halved": 0.5, "if_margin_doubled": 2.0}

    def row(name: str, part: str, some: Sequence[Finding]) -> Row:
        verdicts = {column: verdict_of_part(some, shared_by, scale) for column, scale in scales.items()}
        if name == part == WHOLE:
            verdicts = {column: verdict_of_claim(some, scale) for column, scale in scales.items()}
        labels = {"claim": some[0].claim, "comparison": name, "part": part}
        return labels | verdicts | _figures(some, shared_by, verdicts["verdict"])

    comparisons = [row(one.comparison, one.part, [one]) for one in found if not one.missing]
    parts = [row(WHOLE, part, some) for part, some in _parts(found).items() if part != WHOLE]
    return Judged(comparisons, parts, row(WHOLE, WHOLE, [finding for finding in found if finding.decides]))


def judge_run(claims: Sequence[Claim], results: Results) -> dict[str, pd.DataFrame]:
    """The tables `claims`, `parts` and `comparisons`, from the run's blocks."""
    scope, verdicts, parts, comparisons = results.scope, [], [], []
    about = {name: scope[name] for name in ("profile", "evidence")}
    for claim in claims:
        for protocol, recipe in claim.conditions:
            labels = {"dataset": scope["dataset"], "protocol": protocol, "recipe": recipe}
            judged = judge(found := findings(claim, results, (protocol, recipe)))
            if judged.whole["verdict"] != "untestable":
                judged.whole["note"] = " ".join([judged.whole["note"], *scope["remarks"]]).strip()
            comparisons += [labels | finding.as_row() for finding in found]
            verdicts += [row | labels | about for row in (*judged.comparisons, judged.whole)]
            parts += [row | labels | about for row in judged.parts]
    measured = pd.DataFrame(comparisons, columns=["dataset", "protocol", "recipe", *Finding("").as_row()])
    return {"claims": claims_table(verdicts), "parts": claims_table(parts), "comparisons": measured}


def claims_table(rows: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=COLUMNS)


def _parts(found: Sequence[Finding]) -> dict[str, list[Finding]]:
    parts: dict[str, list[Finding]] = {}
    for finding in (finding for finding in found if finding.decides):
        parts.setdefault(finding.part, []).append(finding)
    return parts


def _count(found: Sequence[Finding]) -> int:
    return max(sum(finding.decides and not finding.missing for finding in found), 1)


def _is_equality(finding: Finding) -> bool:
    return math.isfinite(finding.below - finding.above)


def _is_under_margin(finding: Finding, shared_by: int, scale: float = 1.0) -> bool:
    return not _is_equality(finding) and _gain(finding, ALPHA / shared_by)[1] < scale * finding.margin


def _gain(finding: Finding, alpha: float) -> tuple[float, float]:
    """The interval of how far the difference lies on the claimed side, or for an equality of how far it is off."""
    low, high = finding.gap.interval(alpha)
    if math.isinf(finding.above):
        return finding.below - high, finding.below - low
    origin = (finding.above + finding.below) / 2 if _is_equality(finding) else finding.above
    return low - origin, high - origin


def _figures(found: Sequence[Finding], shared_by: int, verdict: str) -> Row:
    if missing := [finding.missing for finding in found if finding.missing]:
        return {"size": "", "note": " ".join(dict.fromkeys(missing))}

    def favour(finding: Finding) -> tuple[int, float]:
        lead = min(finding.gap.mean - finding.above, finding.below - finding.gap.mean)
        return VERDICTS.index(verdict_of_comparison(finding, shared_by)), lead

    small = [finding for finding in found if verdict == "no-gain" and _is_under_margin(finding, shared_by)]
    weakest = min(small or found, key=favour)
    notes = [f"Least favourable of {len(found)}: {weakest.comparison}."] if len(found) > 1 else []
    if abs(weakest.gap.mean) < 10 * weakest.reference:  # a ratio to next to nothing says nothing
        notes.append(f"Relative difference {weakest.gap.mean / weakest.reference:+.2%}.")
    if not weakest.decides:
        notes.append("It is shown beside the others, and decides nothing.")
    elif verdict == "inconclusive" and 1 < (times := max(_shortfall(one, shared_by) for one in found)) < 1_000:
        notes.append(f"About {times:.1f} times the evidence would decide it, if the estimates stayed.")
    low, high = _bounds(weakest, shared_by)
    figures = {"paper_value": weakest.paper_value, "estimate": weakest.gap.mean, "low": low, "high": high}
    return figures | {"margin": weakest.margin, "size": _size(weakest), "note": " ".join(notes)}


def _bounds(finding: Finding, shared_by: int) -> tuple[float, float]:
    """The ends that decide: the one that can refute the claim is widened for the number of comparisons."""
    plain, wide = finding.gap.interval(ALPHA), finding.gap.interval(ALPHA / shared_by)
    if _is_equality(finding):
        return plain if verdict_of_comparison(finding) == "reproduced" else wide
    return (wide[0], plain[1]) if math.isinf(finding.above) else (plain[0], wide[1])


def _shortfall(finding: Finding, shared_by: int) -> float:
    """By what factor its variance would have to fall for it to get a verdict of its own."""
    (low, high), (_, wide_high) = _gain(finding, ALPHA), _gain(finding, ALPHA / shared_by)
    gain, margin = (low + high) / 2, finding.margin
    if not math.isfinite(gain):
        return math.inf
    for_it, against = (margin - abs(gain), abs(gain) - margin) if _is_equality(finding) else (gain, margin - gain)
    ways = [(high - gain, for_it), (wide_high - gain, against)]
    return min(((reach / room) ** 2 for reach, room in ways if room > 0), default=math.inf)


def _size(finding: Finding) -> str:
    """How our gain stands to the paper's. `as large` says only that our 95% interval holds theirs."""
    (low, high), claimed = _gain(finding, ALPHA), abs(finding.paper_value)
    if _is_equality(finding) or not math.isfinite(claimed + high - low):
        return ""
    return "smaller" if high < claimed else "larger" if low > claimed else "as large"
