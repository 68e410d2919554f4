"""Show that the checks can fail: break a copy of the project in one place at a time, and run `make test`'s tests."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
# The file, a pattern in it, what replaces the first match, and the part of the suite that is run.
BREAKS = {
    "a metric": ("reprolib/metrics/ranking.py", r"np\.arange\(k\) \+ 2", "np.arange(k) + 3", "tests/metrics"),
    "a split": (
        "reprolib/tasks/ratings/splits.py",
        r"hold_out\(test\.training,",
        "hold_out(test.held_out,",
        "tests/ratings/test_splits.py",
    ),
    "a model": (
        "reprolib/papers/cprfa/model.py",
        r"o\.softmax\(dim=1\)",
        "o.softmax(dim=0)",
        "tests/links/test_cprfa.py",
    ),
    "a verdict": (
        "book/results/word2vec/claims.csv",
        r"(W5,all,.*)contradicted",
        r"\1reproduced",
        "tests/book/test_published.py",
    ),
    "a stored number": (
        "notebooks/word2vec.ipynb",
        r"(<td>item-knn</td>.*\n.*<td>)0\.",
        r"\g<1>1.",
        "notebooks/word2vec.ipynb",
    ),
}


def first_failure(file, pattern, replacement, part):
    with tempfile.TemporaryDirectory() as copy:
        shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".*", "_build", "units.parquet"), dirs_exist_ok=True)
        text, count = re.subn(pattern, replacement, Path(copy, file).read_text(encoding="utf-8"), count=1)
        assert count, f"{file} no longer has {pattern}"
        Path(copy, file).write_text(text, encoding="utf-8")
        command = [sys.executable, "-m", "pytest", "--nbval", "--exitfirst", "--quiet", part]
        run = subprocess.run(command, cwd=copy, env=os.environ | {"PYTHONPATH": copy}, capture_output=True, text=True)
    return next(iter(re.findall(r"^FAILED (.*?)(?: - .*)?$", run.stdout, re.MULTILINE)), None)


if __name__ == "__main__":
    failures = {name: first_failure(*change) for name, change in BREAKS.items()}
    for name, failure in failures.items():
        print(f"Broke {name}: {failure or 'NOTHING'} failed")
    sys.exit(not all(failures.values()))
