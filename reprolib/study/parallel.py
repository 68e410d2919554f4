"""Independent pieces of work, spread over local processes or a Dask cluster."""

import threading
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from importlib.metadata import version
from typing import Any, NamedTuple, TypeVar

import joblib
import torch
from threadpoolctl import threadpool_limits

from reprolib.errors import InputError
from reprolib.progress import progress
from reprolib.storage import cache_dir, write_files
from reprolib.study.cache import NotCachedError, Shelf, key_name, using
from reprolib.study.cluster import on_cluster
from reprolib.study.fingerprint import SOURCES

Key = TypeVar("Key")
Result = TypeVar("Result")

MOST_AUTOMATIC_JOBS = 4  # each holds a model in memory
# A Dask worker may have several threads, but a process has only one torch seed.
ONE_AT_A_TIME = threading.Lock()

# joblib replaces a worker that has grown, which loses no work, and then warns of a leak.
warnings.filterwarnings("ignore", message="A worker stopped while some jobs were given to the executor")


class Workers(NamedTuple):
    jobs: int = 1  # local processes; 0 is one for each core
    scheduler: str | None = None  # a Dask cluster's address, in their place


SERIAL = Workers()


def in_parallel(tasks: Mapping[Key, Callable[[], Result]], workers: Workers, description: str) -> dict[Key, Result]:
    """Each task has one thread, so its result does not depend on the ``workers``. What is cached starts none."""
    folder, done, begun = cache_dir("runs"), {}, {}
    for key, task in tasks.items():
        shelf = Shelf(folder, may_compute=False)
        with using(shelf), suppress(NotCachedError):
            done[key] = task()
        if key not in done:
            begun[key] = Shelf(None, shelf.entries) if workers.scheduler else Shelf(folder)
    if begun:
        code = _code() if workers.scheduler else None
        calls = [partial(_work, key, tasks[key], shelf, code) for key, shelf in begun.items()]
        finished = on_cluster(calls, workers.scheduler) if workers.scheduler else _on_cores(calls, workers.jobs)
        for key, result, entries in progress(finished, description, total=len(calls)):
            done[key] = result
            if entries:
                write_files(folder, entries)
    return {key: done[key] for key in tasks}


def alone(task: Callable[[], Result], description: str) -> Result:
    """In this process, with the one thread that it would have beside others."""
    return in_parallel({0: task}, SERIAL, description)[0]


def _work(key: Key, task: Callable[[], Result], shelf: Shelf, code: str | None) -> tuple[Key, Result, dict[str, bytes]]:
    """Also returns the cache's new entries, where it has no folder to put them in."""
    if code and code != _code():
        raise InputError("A worker has another version of reprolib or of its numerical libraries. Install this one.")
    carried = set(shelf.entries)
    with ONE_AT_A_TIME, _one_thread(), using(shelf):
        result = task()
    return key, result, {} if shelf.folder else {name: shelf.entries[name] for name in shelf.entries.keys() - carried}


@contextmanager
def _one_thread() -> Iterator[None]:
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        torch.set_num_threads(threads)


def _on_cores(calls: Sequence[Callable[[], Any]], jobs: int) -> Iterator[Any]:
    count = (jobs or min(joblib.cpu_count(), MOST_AUTOMATIC_JOBS)) if len(calls) > 1 else 1
    pool = joblib.Parallel(count, return_as="generator_unordered", batch_size=1, max_nbytes=None)
    return pool(joblib.delayed(call)() for call in calls)


def _code() -> str:
    return key_name([SOURCES, version("gensim"), version("implicit")])
