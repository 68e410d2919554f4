"""Show that a change moves no result: record runs before and after it, and compare them to the last bit.

Run as: python tests/check_exact.py record FOLDER [RUN...]    (Coat needs REPROLIB_DATA)
        python tests/check_exact.py compare BEFORE AFTER
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

RUNS = {
    **{f"{chapter}-demo": (chapter, "demo") for chapter in ("cprfa", "dae", "health", "word2vec")},
    "health-coat": ("health", "coat.zip"),
    "cprfa-bare": ("cprfa", "catalogue"),
    "dae-bare": ("dae", "ratings.csv"),
    "health-bare": ("health", "adoptions.csv"),
    "word2vec-bare": ("word2vec", "events.csv"),
}
# What a manifest says of the results, as against the machine and the time taken.
RECORDED = ("chapter", "dataset", "evidence", "budget", "data", "best", "saved_models")


def write_bare_tables(folder):
    """Each kind of table with its required columns alone. Users keep mostly to one of four groups of items."""
    rng, user = np.random.default_rng(0), np.repeat(np.arange(200), 15)
    item = 4 * rng.integers(20, size=len(user)) + np.where(rng.random(len(user)) < 0.8, user, user + 1) % 4
    rows = pd.DataFrame({"user_id": user, "item_id": item})
    stars = (3 + (item % 4 == user % 4) + rng.normal(size=len(user))).round().clip(1, 5)
    rows.assign(rating=stars).to_csv(folder / "ratings.csv", index=False)
    rows.assign(timestamp=1.6e9 + rng.integers(10**7, size=len(user))).to_csv(folder / "adoptions.csv", index=False)
    moments = 1_600_000_000 + 86_400 * user + 200 * np.arange(len(user))
    rows.assign(user_id=user % 20, timestamp=moments).to_csv(folder / "events.csv", index=False)
    (folder / "catalogue").mkdir()
    titles = [f"{('red', 'blue', 'oak', 'wool')[number % 4]} thing {number}" for number in range(80)]
    pd.DataFrame({"item_id": range(80), "title": titles}).to_csv(folder / "catalogue/items.csv", index=False)
    pd.DataFrame({"source": item[:900], "target": item[1:901]}).to_csv(folder / "catalogue/links.csv", index=False)


def record(folder, names):
    """Each run starts from an empty cache, on one thread."""
    for name in names or RUNS:
        with tempfile.TemporaryDirectory() as scratch:
            (tables := Path(scratch, "bare")).mkdir()  # a table's folder names its data set
            write_bare_tables(tables)
            chapter, data = RUNS[name]
            given = {"data": data, "profile": "quick", "jobs": "1", "results_dir": str(folder.resolve() / name)}
            command = [Path(sys.executable).with_name("reprolib"), "run", chapter]
            command += [word for pair in given.items() for word in ("-p", *pair)]
            environment = os.environ | {"REPROLIB_CACHE": f"{scratch}/cache", "OMP_NUM_THREADS": "1"}
            subprocess.run(command, cwd=tables, env=environment, check=True)


def contents(file):
    """Whatever the order of rows, and without timings."""
    if file.name == "manifest.json":
        manifest = json.loads(file.read_bytes())
        models = [{name: value for name, value in one.items() if "seconds" not in name} for one in manifest["models"]]
        return [manifest[name] for name in RECORDED], sorted(json.dumps(one, sort_keys=True) for one in models)
    if file.suffix == ".json":
        return json.loads(file.read_bytes())["state"]
    if file.suffix == ".safetensors":
        return file.read_bytes()
    table = pd.read_parquet(file) if file.suffix == ".parquet" else pd.read_csv(file, dtype=str)
    return sorted(table.columns), sorted(pd.util.hash_pandas_object(table.sort_index(axis=1), index=False))


def compare(before, after):
    files = [file.relative_to(before) for file in sorted(before.glob("*/**/*.*")) if file.stem != "report"]
    moved = [name for name in files if not (after / name).exists() or contents(before / name) != contents(after / name)]
    print(*moved, f"{len(moved)} of {len(files)} files differ", sep="\n")
    return bool(moved) or not files


if __name__ == "__main__":
    action, first, *rest = sys.argv[1:]
    sys.exit(record(Path(first), rest) if action == "record" else compare(Path(first), Path(*rest)))
