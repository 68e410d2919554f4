"""Independent pieces of work, spread over local processes or a Dask cluster."""

import io
import math
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import cloudpickle
import joblib
from joblib.externals.loky import process_executor

from reprolib.errors import InputError
from reprolib.models.user_code import PACKAGE, is_installed
from reprolib.progress import progress
from reprolib.storage import cache_dir, write_files
from reprolib.study.cache import NotCachedError, Shelf, key_name, using
from reprolib.study.cluster import on_cluster
from reprolib.study.threads import one_thread

Key = TypeVar("Key")
Result = TypeVar("Result")

# Read on import: a worker that starts after an edit must not store its results under the old code's keys.
CODE = key_name([file.read_text(encoding="utf-8") for file in sorted(PACKAGE.rglob("*.py"))])
MOST_AUTOMATIC_JOBS = 4  # each holds a model in memory
# A Dask worker may have several threads, but a process has only one torch seed.
ONE_AT_A_TIME = threading.Lock()
LRU_CACHED = type(lru_cache(len))

IDLE_SECONDS = 3_600  # that a worker waits, as it may for the last long task of a stage, before it ends


class Workers(NamedTuple):
    jobs: int = 1  # local processes; 0 is one for each core
    scheduler: str | None = None  # a Dask cluster's address, in their place


SERIAL = Workers()


class Packer(cloudpickle.Pickler):
    """Also packs what `functools` has decorated in the user's code."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, cached_property):
            return cached_property, (value.func,), {"attrname": value.attrname}
        if type(value) is LRU_CACHED and _travels(value.__module__):
            return _cached_again, (value.__wrapped__, value.cache_parameters())
        return super().reducer_override(value)


def _travels(module: str) -> bool:
    return module.partition(".")[0] in ("__main__", *cloudpickle.list_registry_pickle_by_value())


def _cached_again(function: Callable[..., Any], parameters: Mapping[str, Any]) -> Callable[..., Any]:
    return lru_cache(**parameters)(function)


class Portable:
    """A call that takes the user's code with it to a worker, which may not be able to import that."""

    def __init__(self, call: Callable[[], Any] | bytes) -> None:
        self.call = call

    def __call__(self) -> Any:
        return (cloudpickle.loads(self.call) if isinstance(self.call, bytes) else self.call)()

    def __reduce__(self) -> tuple[Any, ...]:
        # It stays packed until it is called, because Dask's scheduler would pack it again without that code.
        if isinstance(self.call, bytes):
            return Portable, (self.call,)
        Packer(packed := io.BytesIO()).dump(self.call)
        return Portable, (packed.getvalue(),)


def send_with_calls(definition: type) -> None:
    """Have its module, and the user's others in that folder, travel to the workers. Installed ones stay."""

    def folder_of(name: str) -> Path | None:
        if name == "reprolib" or not (file := getattr(sys.modules.get(name), "__file__", None)) or is_installed(file):
            return None
        return Path(file).resolve().parents[Path(file).stem == "__init__"]

    top = definition.__module__.partition(".")[0]
    if folder := folder_of(top) or (top == "__main__" and Path.cwd()):
        for name in [name for name in sys.modules if "." not in name and folder_of(name) == folder]:
            cloudpickle.register_pickle_by_value(sys.modules[name])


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
        calls = [Portable(partial(_work, key, tasks[key], shelf, CODE)) for key, shelf in begun.items()]
        finished = on_cluster(calls, workers.scheduler) if workers.scheduler else _on_cores(calls, workers.jobs)
        for key, result, entries in progress(finished, description, total=len(calls)):
            done[key] = result
            if entries:
                write_files(folder, entries)
    return {key: done[key] for key in tasks}


def _work(key: Key, task: Callable[[], Result], shelf: Shelf, code: str) -> tuple[Key, Result, dict[str, bytes]]:
    """Also returns the cache's new entries, where it has no folder to put them in."""
    if code != CODE:
        raise InputError(
            "A worker has another version of reprolib or of its numerical libraries. Install this one, or, if you "
            "edited reprolib during the run, start the run again; its finished work is kept."
        )
    carried = set(shelf.entries)
    with ONE_AT_A_TIME, one_thread(), using(shelf):
        result = task()
    return key, result, {} if shelf.folder else {name: shelf.entries[name] for name in shelf.entries.keys() - carried}


def local_jobs(jobs: int) -> int:
    return jobs or min(joblib.cpu_count(), MOST_AUTOMATIC_JOBS)


def _on_cores(calls: Sequence[Callable[[], Any]], jobs: int) -> Iterator[Any]:
    count = local_jobs(jobs) if len(calls) > 1 else 1
    options = {"max_nbytes": None, "initializer": _keep_worker, "idle_worker_timeout": IDLE_SECONDS}
    pool = joblib.Parallel(count, return_as="generator_unordered", batch_size=1, **options)
    return pool(joblib.delayed(call)() for call in calls)


def _keep_worker() -> None:
    """A worker lives as long as its run, since a successor would import torch anew, and no longer."""
    # joblib takes growth by 300 MB for a leak. It has no option for that, so a test watches this name.
    process_executor._MAX_MEMORY_LEAK_SIZE = math.inf
    parent = os.getppid()

    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()
