"""What a long run says of its cost before it starts."""

from typing import TYPE_CHECKING

from reprolib.study.parallel import local_jobs

if TYPE_CHECKING:
    from reprolib.study.study import Study

WORTH_SAYING = 0.25  # CPU hours
# Refits and extras cost about as much as four trials. The papers' rates were measured with eight.
FIXED_TRIALS, MEASURED_TRIALS = 4, 8


def cpu_hours(study: "Study") -> float:
    """Of every model, from an empty cache."""
    task = study.task
    repeats = sum(task.repeats(protocol, "tuned") for protocol in study.protocols)
    effort = (task.budget.trials + FIXED_TRIALS) / (MEASURED_TRIALS + FIXED_TRIALS)
    return study.paper.seconds_per_row * task.size * repeats * effort / 3600


def forecast(study: "Study") -> str:
    """Nothing, for a short run."""
    if study.task.profile == "quick" or (hours := cpu_hours(study)) < WORTH_SAYING:
        return ""
    workers = study.engine.workers
    spread = "on your cluster" if workers.scheduler else f"{local_jobs(workers.jobs)} at a time"
    return (
        f"With every model, this run takes roughly {float(f'{hours:.1g}'):,g} CPU hours, less what is already done. "
        f"Its tasks run {spread}. For a first look, give -p profile quick. Fewer repeats or trials also shorten it."
    )
