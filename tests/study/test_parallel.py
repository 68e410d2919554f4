"""Results do not depend on where the work is done."""

import os
import shutil
import signal
import socket
import threading
import time
from functools import partial
from pathlib import Path

import dask.config
import pandas as pd
import psutil
import pytest
from distributed import Client, LocalCluster

from reprolib import Study
from reprolib.errors import InputError
from reprolib.storage import cache_dir
from reprolib.study import parallel
from reprolib.study.cache import cached
from reprolib.study.parallel import SERIAL, Workers, in_parallel

EXAMPLE = Path(__file__).parents[2] / "examples/rp3beta.py"


def results(workers):
    """Of our models and one of the user's, whose file no worker could read."""
    shutil.copy(EXAMPLE, "mine.py")
    given = {
        "jobs": workers.jobs,
        "scheduler": workers.scheduler or "none",
        "models": "autorec,bias,ials,mine.py:Rp3beta",
    }
    study = Study("dae", data="demo", max_ratings=3_000, **given)
    Path("mine.py").unlink()
    return pd.concat([study.run("paper").table(name) for name in ("metrics", "trials")])


def entries():
    return sorted(cache_dir("runs").glob("*.entry"))


@pytest.fixture(scope="module")
def serial(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("REPROLIB_CACHE", str(tmp_path_factory.mktemp("serial")))
        patch.chdir(tmp_path_factory.mktemp("work"))
        return results(SERIAL)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Its workers have a disk of their own, on which no cache can be made."""
    (blocked := tmp_path_factory.mktemp("worker") / "file").touch()
    # With any other host, or without processes, Dask opens a socket toward a public address to learn its own.
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    sizes = {"n_workers": 2, "threads_per_worker": 2, "processes": True}
    retried_once = dask.config.set({"distributed.scheduler.allowed-failures": 1})
    with retried_once, LocalCluster(env={"REPROLIB_CACHE": str(blocked)}, **loopback, **sizes) as started:
        yield started


def test_local_processes(serial):
    pd.testing.assert_frame_equal(results(Workers(2)), serial, check_exact=True)


def test_a_cluster_that_loses_a_worker_midway(serial, cluster, monkeypatch):
    finished, killed = threading.Event(), []

    def kill_a_busy_worker(client):
        processes = client.run(os.getpid)
        while not (killed or finished.wait(0.02)):
            if entries() and (busy := [worker for worker, tasks in client.processing().items() if tasks]):
                os.kill(processes[busy[0]], signal.SIGKILL)
                killed.append(len(entries()))

    with Client(cluster, set_as_default=False) as client:
        killer = threading.Thread(target=kill_a_busy_worker, args=[client])
        killer.start()
        try:
            found = results(Workers(scheduler=cluster.scheduler_address))
        finally:
            finished.set()
            killer.join()
    pd.testing.assert_frame_equal(found, serial, check_exact=True)
    assert killed[0] < len(entries())
    monkeypatch.setattr(parallel, "_on_cores", None)  # all came back into our cache, so no worker is asked again
    pd.testing.assert_frame_equal(results(SERIAL), serial, check_exact=True)


def test_a_worker_goes_on_from_what_our_cache_has(cluster):
    def two_steps(first):
        return [
            cached(key, partial(pd.DataFrame, {"by": [by]})).table["by"].item() for key, by in ((1, first), (2, first))
        ]

    cached(1, lambda: pd.DataFrame({"by": ["us"]}))
    workers = Workers(scheduler=cluster.scheduler_address)
    assert in_parallel({"task": partial(two_steps, "them")}, workers, "") == {"task": ["us", "them"]}
    assert two_steps("nobody") == ["us", "them"]


def test_a_worker_with_other_code_is_refused(cluster, monkeypatch):
    monkeypatch.setattr(parallel, "CODE", "edited")
    with pytest.raises(InputError, match="another version"):
        in_parallel({0: partial(cached, 1, time.time)}, Workers(scheduler=cluster.scheduler_address), "")


def test_a_task_that_kills_its_workers_is_an_error(cluster):
    with pytest.raises(InputError, match="killed every worker"):
        in_parallel({0: partial(cached, 1, partial(os._exit, 1))}, Workers(scheduler=cluster.scheduler_address), "")


def test_a_scheduler_that_is_not_there(monkeypatch):
    monkeypatch.setattr("reprolib.study.cluster.CONNECT_SECONDS", 0.2)
    with socket.socket() as unused, pytest.raises(InputError, match="No Dask scheduler answers"):
        unused.bind(("127.0.0.1", 0))
        in_parallel({0: partial(cached, 1, time.time)}, Workers(scheduler=f"127.0.0.1:{unused.getsockname()[1]}"), "")


def test_a_worker_that_grows_is_not_replaced():
    def grow(_):
        if len(hoard := vars(os).setdefault("hoard", [])) == 1:  # joblib measures from the end of the first task
            hoard.append(b"x" * 400_000_000)
            time.sleep(1.1)  # and looks once a second
        hoard.append(None)
        time.sleep(0.3)
        return pd.DataFrame({"pid": [os.getpid()]})

    for stage in range(2):
        done = in_parallel({n: partial(cached, [stage, n], partial(grow, n)) for n in range(6)}, Workers(2), "")
        pids = {one.table["pid"].item() for one in done.values()}
        assert len(pids) <= 2 and all(map(psutil.pid_exists, pids))
