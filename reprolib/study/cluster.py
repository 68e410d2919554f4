"""Calls on a Dask cluster.

joblib's Dask back end would wait for ever on a task that the scheduler gives up, and would ignore a single worker.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

from reprolib.errors import InputError

CONNECT_SECONDS = 10
# Each call carries its data, since data that is scattered beforehand is lost with its worker.
QUIET = {"distributed.admin.large-graph-warning-threshold": "1 TB"}


def on_cluster(calls: Sequence[Callable[[], Any]], scheduler: str) -> Iterator[Any]:
    """Their results, as they finish."""
    import dask.config  # an optional extra
    from distributed import Client, KilledWorker, as_completed

    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler}: {error}") from error
    with client, dask.config.set(QUIET):
        if not (threads := sum(client.nthreads().values())):
            raise InputError(f"The Dask cluster at {scheduler} has no workers.")
        unsent = (client.submit(call, pure=False) for call in calls)
        sent = as_completed(list(islice(unsent, 2 * threads)), loop=client.loop)  # few, to spare the scheduler's memory
        for future in sent:
            try:
                yield future.result()
            except KilledWorker as error:
                raise InputError("One task killed every worker that tried it. Give them more memory.") from error
            sent.update(list(islice(unsent, 1)))
