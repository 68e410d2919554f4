"""The manual's Python runs as it is printed."""

import re
from pathlib import Path

from reprolib import Study
from reprolib.testing import check_model


def blocks(book, page):
    return re.findall(r"```python\n(.*?)```", (book / f"manual/{page}.md").read_text(encoding="utf-8"), re.DOTALL)


def test_its_models_keep_the_contract_and_beat_chance(book, text_encoder):
    namespace = {"__name__": "__main__"}
    for block in blocks(book, "models"):
        exec(block, namespace)
    tasks = {
        "Jaccard": ("cprfa", "auc", 0.53),
        "ItemOdds": ("health", "auc", 0.53),
        "LastStep": ("word2vec", "hr@20", 0.3),
    }
    for name, (chapter, metric, least) in tasks.items():
        study = Study(chapter, data="demo", **{"text_encoder": text_encoder} if chapter == "cprfa" else {})
        check_model(namespace[name], study)
        assert study.build(namespace[name]).fit(study.split()).evaluate()[metric] > least
    study = Study("dae", data="demo")
    check_model(namespace["Factors"], study)
    split = study.split()
    assert study.build(namespace["Factors"]).fit(split).evaluate()["rmse"] < split.held_out["rating"].std()


def test_its_python_page_runs_from_top_to_bottom(book):
    namespace = {}
    for block in blocks(book, "python"):
        exec(block, namespace)
    assert namespace["model"].model == "ease" and Path("out/manifest.json").exists()
