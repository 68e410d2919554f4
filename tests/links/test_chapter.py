"""The notebook and the study command, from a user's files to result files."""

import json
import shutil

import nbformat
import numpy as np
import pandas as pd
import papermill
import pytest
import yaml
from PIL import Image
from typer.testing import CliRunner

from reprolib.cli import app
from reprolib.cli.notebooks import NOTEBOOKS
from reprolib.papers.cprfa.claims import AMAZON, CLAIMS, gather
from reprolib.papers.cprfa.experiments import THINNED
from reprolib.study.across import judge_runs
from reprolib.study.result_files import read_csv
from reprolib.study.results import saved_runs


@pytest.fixture(scope="module")
def study(tmp_path_factory, catalogue, text_encoder, image_encoder):
    """A finished study of one shop with photos, no ratings, and titles that try to be code."""
    folder = tmp_path_factory.mktemp("study")
    (folder / "shop/images").mkdir(parents=True)
    items = catalogue.items.assign(title="=<script>$x$ " + catalogue.items["title"])
    items[["item_id", "title", "category"]].to_csv(folder / "shop/items.csv", index=False)
    links = pd.DataFrame(items["item_id"].to_numpy()[catalogue.links], columns=["source", "target"])
    links.to_csv(folder / "shop/links.csv", index=False)
    for row, item in enumerate(items["item_id"][:-20]):
        Image.new("RGB", (16, 16), (row, 255 - row, 0)).save(folder / f"shop/images/{item}.jpg")
    parameters = {"data": "shop", "profile": "quick", "max_links": 400, "repeats": 2, "trials": 1}
    parameters |= {"text_encoder": text_encoder, "image_encoder": image_encoder}
    (folder / "study.yml").write_text(yaml.dump([{"chapter": "cprfa", "name": "shop", "parameters": parameters}]))
    with pytest.MonkeyPatch.context() as environment:
        environment.setenv("REPROLIB_CACHE", str(folder / "cache"))
        outcome = CliRunner().invoke(app, ["study", str(folder / "study.yml")], catch_exceptions=False)
    assert outcome.exit_code == 0, outcome.output
    return folder


@pytest.fixture
def results(study):
    return study / "results/cprfa/shop"


def test_the_study_passes_its_own_verification(study, monkeypatch):
    monkeypatch.setenv("REPROLIB_CACHE", str(study / "cache"))
    monkeypatch.setattr("reprolib.study.jobs.tune", lambda *_, **__: pytest.fail("It tuned."))
    outcome = CliRunner().invoke(app, ["study", str(study / "study.yml"), "--verify"], catch_exceptions=False)
    assert outcome.exit_code == 0 and "refitted figures are within 0.002" in outcome.stdout, outcome.output


def test_result_files_follow_the_contract(results, study):
    headers = {name: (results / f"{name}.csv").read_text().split("\n")[0] for name in ("metrics", "claims")}
    assert headers == {
        "metrics": "dataset,protocol,recipe,model,setting,slice,repeat,metric,value",
        "claims": "claim,comparison,dataset,protocol,recipe,profile,paper_value,estimate,low,high,verdict,evidence,"
        "note,part,margin,size,if_margin_halved,if_margin_doubled",
    }
    text = (results / "manifest.json").read_text()
    manifest = json.loads(text)
    assert (manifest["format"], manifest["evidence"], manifest["data"]["read"]["links"]) == (2, "own", 1600)
    assert manifest["data"]["used"]["links"] <= 400 and str(study.parent) not in text
    trials = {row["model"]: row["trials"] for row in manifest["models"] if row["protocol"] == "strict"}
    assert {trials[name] for name in ("cprfa", "wnn", "bilstm", "lmt-image", "tfidf", "recommended")} == {1}
    overall = read_csv(results / "claims.csv").query("comparison == 'all' and recipe == 'as-published'")
    assert overall["claim"].tolist() == [f"C{number}" for number in range(1, 9)]
    assert overall.query("verdict == 'untestable'")["claim"].tolist() == ["C6", "C7"]


def test_per_query_values_add_up_to_the_metrics(results):
    which = "protocol == 'strict' and model == 'cprfa' and slice == '' and metric == 'auc' and repeat == 1"
    units = pd.read_parquet(results / "units.parquet").query(which)
    assert units["unit"].str.startswith("DEMO").all()
    expected = read_csv(results / "metrics.csv").query(which)["value"].item()
    assert np.average(units["value"], weights=units["weight"]) == pytest.approx(expected, abs=1e-5)


def test_titles_stay_text(results, study):
    cells = nbformat.read(study / "chapters/cprfa/shop.ipynb", 4).cells
    notebook = "".join(output["data"].get("text/html", "") for cell in cells for output in cell.get("outputs", []))
    assert "&lt;script&gt;" in notebook and "<script>" not in notebook
    assert read_csv(results / "examples.csv")["title"].str.startswith("'=").all()


def test_a_preview_on_unknown_data_decides_nothing_across_data_sets(results):
    assert set(read_csv(results.parent / "claims.csv")["verdict"]) == {"untestable"}


@pytest.mark.parametrize(
    ("parameters", "message"),
    [({"categroy": "clothing"}, "Did you mean 'category'"), ({"data": "broken"}, "links.csv, line 1602")],
)
def test_a_mistake_gets_one_message_and_leaves_results_whole(results, study, tmp_path, parameters, message):
    shutil.copytree(study / "shop", tmp_path / "broken")
    with (tmp_path / "broken/links.csv").open("a") as file:
        file.write("a,b,c\n")
    before = {file.name: file.read_bytes() for file in results.iterdir()}
    with pytest.raises(papermill.PapermillExecutionError) as caught:
        parameters = parameters | {"results_dir": str(results)}
        papermill.execute_notebook(NOTEBOOKS / "cprfa.ipynb", tmp_path / "out.ipynb", parameters, cwd=tmp_path)
    (line,) = caught.value.traceback
    assert message in line
    assert {file.name: file.read_bytes() for file in results.iterdir()} == before


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("- chapter: cprfa", "entry 1, name"),
        ("- {chapter: cprf, name: a}", "Did you mean 'cprfa'"),
        ("[", "Could not read"),
    ],
)
def test_a_bad_study_file_is_named(tmp_path, text, message):
    (tmp_path / "study.yml").write_text(text)
    outcome = CliRunner().invoke(app, ["study", str(tmp_path / "study.yml")])
    assert outcome.exit_code == 1 and message in outcome.output


def publish(results, folder, name, evidence, has, level=0.8, gap=0.1):
    """A copy of the run, relabelled, in which CPRFA scores ``level`` and every comparison comes out at ``gap``."""
    copy = shutil.copytree(results, folder / name)
    manifest = json.loads((copy / "manifest.json").read_text()) | {"dataset": name, "evidence": evidence}
    manifest["parameters"]["profile"], manifest["scope"]["has"] = "standard", has
    (copy / "manifest.json").write_text(json.dumps(manifest))
    blocks = pd.read_parquet(copy / "blocks.parquet").query("setting == ''")
    thinned = blocks.query("model == 'cprfa'").assign(setting=THINNED)
    blocks = pd.concat([blocks, thinned]).astype({"model": str, "setting": str})
    behind = (blocks["model"] != "cprfa") + 0.5 * (blocks["model"] == "cprfa-ma") + (blocks["setting"] != "")
    blocks.assign(sum=blocks["weight"] * (level - gap * behind)).to_parquet(copy / "blocks.parquet")


def overall(folder, table="claims"):
    rows = judge_runs(CLAIMS, gather, saved_runs(folder))[table].query("comparison == 'all' and protocol == 'strict'")
    return {row.claim if table == "claims" else row.part: (row.verdict, row.dataset) for row in rows.itertuples()}


def test_amazon_sets_and_photo_sets_decide_different_claims(results, tmp_path):
    publish(results, tmp_path, "music", "subset", ["text"], gap=0.1)
    publish(results, tmp_path, "ikea", "stand-in", ["image", "text"], gap=-0.1)
    verdicts = overall(tmp_path)
    assert verdicts["C1"] == verdicts["C2"] == verdicts["C4"] == ("reproduced", "music")
    assert verdicts["C3"] == verdicts["C5"] == ("contradicted", "ikea")
    assert verdicts["C6"][0] == verdicts["C7"][0] == "untestable"


@pytest.mark.parametrize(
    ("music_has", "expected"), [(["text"], ["mixed", "reproduced"]), (["ratings", "text"], ["untestable"] * 2)]
)
def test_categories_are_compared_when_they_have_the_same_features(results, tmp_path, music_has, expected):
    # Clothing is highest in every metric, precision included, which C6 denies.
    for name in AMAZON:
        level = {"clothing": 0.9, "music": 0.7}.get(name, 0.8)
        publish(results, tmp_path, name, "original", music_has if name == "music" else ["text"], level)
    assert [overall(tmp_path)[claim][0] for claim in ("C6", "C7")] == expected


def test_three_categories_decide_the_parts_that_they_allow(results, tmp_path):
    for name, level in {"clothing": 0.9, "music": 0.7, "cell_phones": 0.8}.items():
        publish(results, tmp_path, name, "subset", ["text"], level)
    parts = {part: verdict for part, (verdict, _) in overall(tmp_path, "parts").items()}
    assert parts["acc on clothing over music"] == parts["clothing: sparse links are a cause"] == "reproduced"
    assert parts["acc on electronics over music"] == overall(tmp_path)["C7"][0] == "untestable"
