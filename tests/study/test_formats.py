"""A result folder that was written in format 1 opens whole. The one in `released/` is never rewritten."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import reprolib
from reprolib import InputError, Results, Run, Study, report
from reprolib.registry import find_paper
from reprolib.study.result_files import TABLES, read_csv

RELEASED = Path(__file__).parent / "released/format-1/coat"
HEALTH, WDL = Run("strict", "tuned", "health"), Run("strict", "tuned", "wdl")


@pytest.fixture
def folder():
    return Path(shutil.copytree(RELEASED, "old"))


@pytest.fixture(scope="module")
def new(tmp_path_factory):
    folder = tmp_path_factory.mktemp("new")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("REPROLIB_CACHE", str(tmp_path_factory.mktemp("cache")))
        study = Study(
            "health", data="demo", models="popularity,item-rate", results_dir=folder, jobs=1, save_models=False
        )
        study.run()
        study.save()
    return folder


def test_every_row_and_verdict_is_kept_and_no_file_changes(folder):
    before, results = {file: file.read_bytes() for file in folder.iterdir()}, Results.read(folder)
    for file in folder.glob("*.csv"):
        stored = read_csv(file)
        pd.testing.assert_frame_equal(results.table(file.stem)[stored.columns], stored)
    stored = results.select(model="health", metric="auc").iloc[0]
    assert results.estimate(HEALTH, "auc").interval() == pytest.approx((stored["low"], stored["high"]), abs=1e-5)
    assert report.verdicts(results, find_paper("health").claims).loc["H8", "strict, tuned"] == "inconclusive"
    assert len(report.verdict_details(results, "strict")) and report.parts(results).empty
    assert not reprolib.compare(folder)["paired"].dropna().any() and results.source.verification()
    assert {file: file.read_bytes() for file in folder.iterdir()} == before


def test_format_2_has_all_the_files_and_columns_of_format_1(folder, new):
    old, results = Results.read(folder), Results.read(new)
    assert {file.name for file in folder.iterdir()} - {"verification.json"} <= {file.name for file in new.iterdir()}
    assert old.manifest.keys() <= results.manifest.keys() and results.manifest["format"] == 2
    for name in TABLES:
        assert set(old.table(name)) <= set(results.table(name))
    for name in ("metrics", "intervals", "claims", "comparisons"):
        assert list(old.table(name)) == list(results.table(name))


def test_its_units_become_blocks_and_pair_its_models(folder):
    shared, rows = np.random.default_rng(0).normal(size=200), []
    for repeat in range(3):
        for run, lead in ((HEALTH, 0.01), (WDL, 0.0)):
            labels = run._asdict() | {"slice": "", "repeat": repeat, "metric": "auc"}
            rows.append(
                pd.DataFrame({**labels, "unit": np.arange(200).astype(str), "value": shared + lead, "weight": 1})
            )
    pd.concat(rows).to_parquet(folder / "units.parquet")
    assert Results.read(folder).difference(HEALTH, WDL, "auc").interval() == pytest.approx((0.01, 0.01), abs=1e-5)


def test_it_compares_with_format_2_only_unpaired_and_under_paper(new):
    old = Path(shutil.copytree(new, "old"))
    manifest = json.loads((old / "manifest.json").read_text())
    (old / "manifest.json").write_text(json.dumps(manifest | {"format": 1, "roles": {"popularity": "ours"}}))
    (mine := Path(shutil.copytree(new, "mine")) / "manifest.json").write_text(
        json.dumps(manifest | {"roles": {"item-rate": "own"}})
    )
    table = reprolib.compare(mine.parent, old, against="popularity").set_index("model")
    assert table.loc["item-rate", ["protocol", "paired"]].tolist() == ["paper", False]
    with pytest.raises(InputError, match="compare only under paper"):
        reprolib.compare(mine.parent, old, protocol="strict")


def test_a_run_cannot_go_on_from_it(folder):
    with pytest.raises(InputError, match="it is of format 1"):
        Study("health", data="demo", results_dir=folder, resume="trust")
