"""Independent pieces of work, spread over processes."""

import warnings
from collections.abc import Callable, Mapping
from typing import TypeVar

import joblib
from threadpoolctl import threadpool_limits

from reprolib.progress import progress

Key = TypeVar("Key")
Result = TypeVar("Result")

MOST_AUTOMATIC_WORKERS = 4  # each holds a model in memory

# joblib replaces a worker that has grown, which loses no work, and then warns of a leak.
warnings.filterwarnings("ignore", message="A worker stopped while some jobs were given to the executor")


def in_parallel(tasks: Mapping[Key, Callable[[], Result]], workers: int, description: str) -> dict[Key, Result]:
    """Each task has one thread, so its result does not depend on ``workers``. 0 of those means one for each core."""
    count = workers or min(joblib.cpu_count(), MOST_AUTOMATIC_WORKERS)
    pool = joblib.Parallel(count, return_as="generator", batch_size=1, max_nbytes=None)
    results = pool(joblib.delayed(_on_one_thread)(task) for task in tasks.values())
    return dict(zip(tasks, progress(results, description, total=len(tasks)), strict=True))


def _on_one_thread(task: Callable[[], Result]) -> Result:
    with threadpool_limits(1):
        return task()
