"""The GPU runner's check of a rerun against the published figures."""

import agreement

from reprolib import Study


def run(root, **given):
    folder = f"{root}/dae/demo"
    study = Study(
        "dae",
        data="demo",
        models="svd,bias",
        protocols="paper",
        jobs=1,
        repeats=5,
        save_models=False,
        results_dir=folder,
        **given,
    )
    study.run()
    study.save()
    return root


def test_other_random_numbers_agree_and_a_worse_model_does_not(capsys, monkeypatch):
    published = run("published")
    assert agreement.main(run("worse", settings="bias.user_damping=1e6,bias.item_damping=1e6"), published) == 1
    assert "The rmse of bias (paper, tuned) has moved by +" in capsys.readouterr().out
    assert agreement.main(run("other splits", seed=1), published) == 0 and "not compared" in capsys.readouterr().out
    monkeypatch.setattr("reprolib.study.task.Task.model_seed", lambda _, repeat: 7 + repeat)
    assert agreement.main(run("reseeded"), published) == 0 and "agrees" in capsys.readouterr().out
    assert agreement.main("nothing", published) == 1
