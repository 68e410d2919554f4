from pathlib import Path

import yaml


def test_no_pull_request_reaches_our_own_runner():
    triggers = set()
    for file in (Path(__file__).parents[1] / ".github/workflows").iterdir():
        workflow = yaml.load(file.read_bytes(), yaml.BaseLoader)  # which leaves the key `on` as text
        if any(job["runs-on"] != "ubuntu-latest" for job in workflow["jobs"].values()):
            triggers |= set(workflow["on"])
    assert triggers == {"workflow_dispatch", "schedule"}


def test_the_results_are_kept_whatever_fails_and_full_publishes_nothing():
    workflow = yaml.safe_load((Path(__file__).parents[1] / ".github/workflows/study.yml").read_bytes())
    steps = {
        step.get("run") or step["uses"].split("@")[0]: step.get("if") for step in workflow["jobs"]["study"]["steps"]
    }
    assert steps["actions/upload-artifact"] == "always()"
    publishing = {steps["make book"], steps["actions/upload-pages-artifact"], workflow["jobs"]["publish"]["if"]}
    assert publishing == {"inputs.profile != 'full'"}
