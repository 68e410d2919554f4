"""From a run's blocks to the measured comparisons of a claim, each with its margin."""

import math
from collections import defaultdict
from typing import Any, NamedTuple

from reprolib.metrics import LOWER_IS_BETTER, chance_of
from reprolib.study.blocks import Run
from reprolib.study.claims import DATA, Arm, Claim, Comparison, Condition
from reprolib.study.intervals import Estimate
from reprolib.study.results import Results

UNMEASURED = Estimate(*[math.nan] * len(Estimate._fields))
MARGIN_SHARE = 0.05  # of a lead over chance
WHOLE = "all"  # in place of a comparison or a part


class Finding(NamedTuple):
    """A measured comparison. With ``missing``, it is the reason why its part, or the whole claim, is untestable."""

    claim: str
    comparison: str = WHOLE
    gap: Estimate = UNMEASURED
    above: float = 0.0
    below: float = math.inf
    reference: float = math.nan  # the second arm's own figure, for a relative difference
    paper_value: float = math.nan
    missing: str = ""
    part: str = WHOLE
    margin: float = math.nan
    decides: bool = True

    def as_row(self) -> dict[str, Any]:
        fields = self._asdict()
        return {name: fields.pop(name) for name in ("claim", "comparison")} | fields.pop("gap")._asdict() | fields


def findings(claim: Claim, results: Results, under: Condition) -> list[Finding]:
    """The claim's comparisons that the run allows, and why any part or the whole is untestable."""
    scope, protocol = results.scope, under[0]
    has = set(scope["has"])
    reasons = [
        _lacks("run", claim.needs - has),
        "" if protocol in scope["lacks"] else scope["not_run"].get(protocol, f"There is no protocol {protocol}."),
        _lacks("protocol", claim.needs.intersection(scope["lacks"].get(protocol, ()))),
        "" if under in claim.deciding_conditions or scope.get("has_all_extras", True) else "This run leaves it out.",
    ]
    if any(reasons):
        return [Finding(claim.id, missing=next(filter(None, reasons)))]
    planned = scope["margins"].get(claim.id, {}).get(", ".join(under), {})
    found = []
    lacking: dict[str, list[str]] = defaultdict(list)  # by part
    for comparison in (comparison for comparison in claim.comparisons if comparison.needs <= has):
        if absent := sorted(comparison.requires - has) or _unmeasured(comparison, results, under):
            lacking[comparison.part] += absent if comparison.decides else []
        else:
            found.append(_finding(claim, comparison, results, under, planned.get(comparison.name)))
    found += [Finding(claim.id, part=part, missing=_lacks("run", names)) for part, names in lacking.items() if names]
    if not any(finding.decides for finding in found):
        return [*found, Finding(claim.id, missing="This run lacks: a comparison that the data allows.")]
    return found


def margin_of(comparison: Comparison, results: Results, under: Condition, rival: float) -> float:
    """5% of the rival's lead over chance, or half the gain that the paper claims if that is less.

    For an error, the lead is that of the first model over the one that stands for chance. With no lead to go by, it
    is half the paper's gain, or failing that 5% of the ``rival``'s figure. An error then has no margin.
    """
    if not math.isnan(comparison.margin):
        return comparison.margin
    is_error, chance, lead = comparison.metric in LOWER_IS_BETTER, comparison.chance, 0.0
    # Under `cold` no model has a headline figure, and simple models are not run as published.
    protocol = "paper" if under[0] == "cold" else under[0]
    if is_error and isinstance(chance, Arm):
        runs = (Run(protocol, "tuned", arm.model) for arm in (chance, comparison.first))
        lead = gap.mean if (gap := results.difference(next(runs), next(runs), "rmse")) else 0.0
    elif not is_error and isinstance(comparison.second, Arm):
        if isinstance(chance, Arm):
            level = results.estimate(Run(protocol, "tuned", *chance), comparison.metric)
            chance = level.mean if level else None
        lead = rival - (chance_of(comparison.metric) if chance is None else chance)
    sizes = [MARGIN_SHARE * lead, abs(comparison.paper_value) / 2]
    return min((size for size in sizes if size > 0), default=0.0 if is_error else MARGIN_SHARE * abs(rival))


def _finding(
    claim: Claim, comparison: Comparison, results: Results, under: Condition, planned: float | None
) -> Finding:
    runs, measured = _runs(comparison, under), (comparison.metric, comparison.slice)
    level = results.estimate(runs[-1], *measured)
    assert level is not None
    reference = level.mean if isinstance(comparison.second, Arm) else comparison.second
    paired = results.difference(runs[0], runs[1], *measured) if runs[1:] else None
    gap = paired or level._replace(mean=level.mean - reference)
    if comparison.same_data and results.scope["evidence"] == "original":
        gap = gap._replace(unit_error=0.0)
    if math.isfinite(width := comparison.below - comparison.above):
        margin = width / 2
    else:
        margin = margin_of(comparison, results, under, reference) if planned is None else planned
    claimed = comparison.above, comparison.below, reference, comparison.paper_value
    return Finding(claim.id, comparison.name, gap, *claimed, "", comparison.part, margin, comparison.decides)


def _runs(comparison: Comparison, under: Condition) -> list[Run]:
    return [Run(*under, *arm) for arm in (comparison.first, comparison.second) if isinstance(arm, Arm)]


def _unmeasured(comparison: Comparison, results: Results, under: Condition) -> list[str]:
    """The models that it lacks, or else its own name, if one of its figures was not measured."""
    runs = [run for run in _runs(comparison, under) if not results.repeats(run, comparison.metric, comparison.slice)]
    return [comparison.name if run.model in (*results.roles, DATA) else run.model for run in runs]


def _lacks(scope: str, names: Any) -> str:
    listed = sorted(names) if isinstance(names, frozenset) else dict.fromkeys(names)
    return f"This {scope} lacks: {', '.join(listed)}." if names else ""
