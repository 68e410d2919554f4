"""What a run found, in a few plain sentences: which model to use, and what to know of the data."""

import math
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from reprolib.metrics import LOWER_IS_BETTER, in_words, within_range
from reprolib.study.blocks import Run
from reprolib.study.results import Results
from reprolib.study.task import Headline, Task

if TYPE_CHECKING:
    from reprolib.study.study import Study


def answer(study: "Study", rankings: Mapping[str, list[str]]) -> list[str]:
    """A paragraph for each headline metric, that of the lists first, and one on the data.

    ``rankings`` has the models of each goal, the best on validation data first.
    """
    task = study.task
    paragraphs = [" ".join(_choice(study, headline, rankings[headline.goal])) for headline in reversed(task.headlines)]
    return [text for text in (*paragraphs, " ".join(task.cautions()), " ".join(_of_data(task))) if text]


def _choice(study: "Study", headline: Headline, ranked: list[str]) -> Iterator[str]:
    results, (metric, baseline, goal), protocol = study.results, headline, study.task.served_protocol(study.protocols)
    if not ranked:
        return
    best, purpose = Run(protocol, "tuned", ranked[0]), "To predict ratings" if goal == "rating" else "For lists"
    why = (
        f"it did best of {len(ranked)} models on validation data" if len(ranked) > 1 else "it is the only one that ran"
    )
    yield f'{purpose}, use the model "{best.model}": {why}.'
    if not (level := results.estimate(best, metric)):
        return
    figure = f"{level.mean:.3f}{_interval(*within_range(metric, *level.interval()))}"
    yield f"On test data its {metric} is {figure}. That is {in_words(metric)}."
    if best.model == baseline:
        yield "It is also the simplest baseline."
    elif standing := _standing(results, best, baseline, metric, f'the simplest baseline, "{baseline}",'):
        yield f"It {standing}."
    for name in (name for name, role in results.roles.items() if role == "paper"):
        paper = best._replace(model=name)
        rivals = [rival for rival in dict.fromkeys([baseline, best.model]) if rival != name]
        standings = [text for rival in rivals if (text := _standing(results, paper, rival, metric, f'"{rival}"'))]
        if name == best.model:
            yield "It is the paper's own model."
        elif standings:
            yield f'The paper\'s model, "{name}", ' + ", and ".join(standings) + "."


def _standing(results: Results, run: Run, rival: str, metric: str, called: str) -> str:
    theirs = run._replace(model=rival)
    if not ((gap := results.difference(run, theirs, metric)) and (level := results.estimate(theirs, metric))):
        return ""
    sign = -1 if metric in LOWER_IS_BETTER else 1
    low, high = sorted(sign * end for end in within_range(metric, *gap.interval(), is_difference=True))
    size = f"{abs(gap.mean):.3f}" + (f", or {abs(gap.mean) / level.mean:.0%}" if abs(gap.mean) < 3 * level.mean else "")
    if low > 0 or high < 0:
        ends = sorted([abs(low), abs(high)])
        return f"is {'better' if low > 0 else 'worse'} than {called} by {size}{_interval(ends[0], ends[1])}"
    if not round(gap.mean, 3):
        return f"is level with {called.rstrip(',')}"
    return f"is {'ahead of' if sign * gap.mean > 0 else 'behind'} {called} by {size}, which could be chance"


def _interval(low: float, high: float) -> str:
    return f" (95% interval {low:.3f} to {high:.3f})" if math.isfinite(high - low) else ""


def _of_data(task: Task) -> Iterator[str]:
    dataset = task.dataset
    if dataset.data == "demo":
        yield "The data is made up, so this says nothing about real people."
    if dropped := dataset.content.dropped:
        yield f"Dropped: {'; '.join(f'{count:,} ({task.worded(reason)})' for reason, count in dropped.items())}."
    if task.is_capped:
        yield f"The models were compared on a sample: {task.cap_in_words}."
    for file, columns in dataset.reading.unread.items():
        yield f"Left unread in {file}: {', '.join(columns)}."
    yield from dataset.reading.notes
    if not (dropped or task.is_capped or dataset.reading.unread or dataset.reading.notes):
        yield "Nothing was dropped, sampled or left unread."
    if task.profile == "quick":
        yield "A quick run is a preview: its models have had little tuning."
