import signal
import subprocess
import sys

import pandas as pd

from reprolib.study.cache import cached

KILLED_WHILE_WRITING = """
import os, signal, pandas as pd
from reprolib.study.cache import cached
cached("finished", lambda: pd.DataFrame({"x": [1]}))
os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)
cached("cut", lambda: pd.DataFrame({"x": [1]}))
"""


def value(key, fresh):
    return cached(key, lambda: pd.DataFrame({"x": [fresh]})).table["x"].item()


def test_work_is_done_once_for_each_key():
    assert [value({"size": 128}, 1), value({"size": 182}, 2), value({"size": 128}, 3)] == [1, 2, 1]


def test_a_kill_keeps_finished_work_and_nothing_else():
    assert subprocess.run([sys.executable, "-c", KILLED_WHILE_WRITING]).returncode == -signal.SIGKILL
    assert (value("finished", 2), value("cut", 2)) == (1, 2)
