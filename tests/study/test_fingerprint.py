"""Whatever code decides a result is in its key, and nothing else is."""

import multiprocessing
import random
import subprocess
import sys
from importlib import invalidate_caches
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import sparse
from scipy.stats import norm

from reprolib.models.user_code import import_class
from reprolib.papers.cprfa import baselines
from reprolib.papers.cprfa.paper import PAPER
from reprolib.study.fingerprint import fingerprint

CODE = {
    "kit/__init__.py": "from kit.shared import clip\n",
    "kit/shared.py": "LIMIT = 128\nLIMIT += 7\ndef clip(x, floor=11):\n    return min(x, LIMIT)\n"
    "def unused():\n    return 1\n",
    "kit/maths.py": "def double(x):\n    return 2 * x\n",
    "kit/late.py": "def thrice(x):\n    return 3 * x\n",
    "helper.py": "def root(x):\n    return x ** 0.5\n",
    "mine.py": """
import functools, helper, torch
from kit import clip
from reprolib import Settings

NAMES = {"ab", "cd"}

@functools.cache
def cached(x):
    return round(x, ndigits=4)

class Base:
    size = 32

class A(Base):
    "About A."
    class Config(Settings):
        rate: float = 0.25

    @torch.no_grad()
    def f(self):
        from kit.late import thrice
        return [clip(thrice(cached(x))) for x in NAMES]

    @property
    def g(self):
        return getattr(helper, "ro" + self.name)

class B:
    width = 4
""",
    "other.py": "import kit.maths\nclass A:\n    def f(self):\n        return kit.maths.double(1)\n",
}


def of_files(old="", new="", file="mine.py"):
    assert any(old in text for text in CODE.values())
    for name, text in CODE.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text.replace(old, new))
    invalidate_caches()
    try:
        return fingerprint(import_class(f"{file}:A"))
    finally:
        for name in [name for name in sys.modules if name.partition(".")[0] in ("kit", "helper")]:
            del sys.modules[name]


@pytest.fixture(autouse=True)
def own_imports(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)


@pytest.mark.parametrize(
    ("old", "new", "changes"),
    [
        ("128", "182", True),
        ("+= 7", "+= 8", True),
        ("min(", "max(", True),
        ("floor=11", "floor=12", True),
        ("3 * x", "4 * x", True),
        ("** 0.5", "** 0.6", True),
        ("ndigits=4", "number=4", True),
        ("size = 32", "size = 33", True),
        ("0.25", "0.35", True),
        ('"cd"', '"ce"', True),
        ("width = 4", "width = 5", False),
        ("return 1\n", "return 2\n", False),
        ("About A.", "All about A.", False),
        ("LIMIT = 128", "\n\nLIMIT=128  # why", False),
    ],
)
def test_only_code_that_is_used_counts(old, new, changes):
    assert (of_files(old, new) != of_files()) == changes


def test_a_dotted_import_counts():
    assert of_files("2 * x", "5 * x", "other.py") != of_files(file="other.py")


def test_a_cell_counts_with_the_values_that_other_cells_have_set():
    cells = {"__name__": "__main__", "scale": np.ones(3)}
    exec("def helper():\n    return scale\nclass A:\n    def f(self):\n        return helper()", cells)
    seen = [fingerprint(cells["A"])]
    for cell in ("unrelated = 1", "scale[0] = 2", "def helper():\n    return -scale"):
        exec(cell, cells)
        seen.append(fingerprint(cells["A"]))
    assert seen[0] == seen[1] and len(set(seen)) == 3


@pytest.mark.parametrize(
    ("cell", "old", "new"),
    [
        ("import numpy as np\nF = np.log1p", "log1p", "sqrt"),
        ("import re\nF = re.compile('a+')", "a+", "b+"),
        ("from collections import defaultdict\nF = defaultdict(int)", "(int)", "(list)"),
        ("import torch\nF = torch.eye(2).to_sparse()", "(2)", "(3)"),
        ("def F(): ...\nF.scale = 2", "2", "3"),
        ("def g(): return 2\ndef F(): return globals()['g']()", "2", "3"),
        ("import torch\n@torch.autocast('cpu', enabled=True)\ndef F(): ...", "True", "False"),
        ("from functools import *\n@singledispatch\ndef F(x): ...\nF.register(int, lambda x: 2)", "2", "3"),
        ("import torch\nclass G:\n @torch.no_grad()\n def f(self): ...\ng = G()\ng.a = 2\nF = g.f", "2", "3"),
        ("class G:\n def __call__(self): ...\nF = G()\nF.__wrapped__, F.scale = len, 2", "2", "3"),
        ("from dataclasses import dataclass\n@dataclass\nclass G: ...\nF = G()\nF.scale = 2", "2", "3"),
        ("class M(type): scale = 2\nclass F(metaclass=M): ...", "2", "3"),
        ("from pydantic import *\nclass F(BaseModel): x: float = Field(1, le=2)", "2", "3"),
        ("from pydantic import *\nclass G(BaseModel): x: int = 2\nclass F(BaseModel): g: G | None = None", "2", "3"),
    ],
)
def test_whatever_a_model_reads_counts(cell, old, new):
    def of_cell(text):
        exec(f"{text}\ndef model(): return F", cells := {"__name__": "__main__"})
        return fingerprint(cells["model"])

    assert of_cell(cell) == of_cell(cell) != of_cell(cell.replace(old, new))


def test_the_state_of_a_library_s_generator_does_not_count():
    uses = norm, np.random.rand, random.shuffle, multiprocessing.Lock()
    before = fingerprint(uses)
    norm.rvs(), random.random()
    assert fingerprint(uses) == before and fingerprint(np.random.default_rng(0)) != fingerprint(
        np.random.default_rng(1)
    )


def test_each_file_gets_the_helper_that_lies_beside_it_now():
    def size(folder, value):
        Path(folder).mkdir(exist_ok=True)
        Path(folder, "sizes.py").write_text(f"SIZE = {value}")
        Path(folder, "m.py").write_text("from sizes import SIZE\nclass A:\n    size = SIZE")
        return import_class(f"{folder}/m.py:A").size

    assert [size("v1", 1), size("v2", 2), size("v1", 3)] == [1, 2, 3]


def test_editing_one_model_changes_no_other(monkeypatch):
    before = {entry.name: fingerprint(entry.model) for entry in PAPER.entries}
    monkeypatch.setattr(baselines.LmtNetwork, "content_distance", lambda self, i, j: 0)
    assert {entry.name for entry in PAPER.entries if fingerprint(entry.model) != before[entry.name]} == {
        "lmt",
        "lmt-image",
    }


@pytest.mark.parametrize("kind", [np.array, torch.tensor, pd.DataFrame, sparse.csr_array, list])
def test_data_counts_by_its_content(kind):
    first, same, other, turned = (fingerprint(kind(rows)) for rows in ([[1, 2]], [[1, 2]], [[1, 3]], [[1], [2]]))
    assert first == same and len({first, other, turned}) == 3


def test_it_is_the_same_in_any_process_and_after_any_use():
    script = """
import sys
from reprolib import Study, registry
from reprolib.study.fingerprint import fingerprint
if sys.argv[1] == "used":
    Study("dae", data="demo", max_ratings=2000, models="bias,ials", repeats=1, trials=1, jobs=1).run("paper")
print([fingerprint(entry.model) for name in registry.CHAPTERS for entry in registry.find_paper(name).entries])
"""
    fresh, used = (
        subprocess.Popen([sys.executable, "-c", script, state], stdout=subprocess.PIPE) for state in ("", "used")
    )
    assert fresh.communicate()[0] == used.communicate()[0] != b""
