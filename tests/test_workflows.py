from pathlib import Path

import yaml


def test_no_pull_request_reaches_our_own_runner():
    triggers = set()
    for file in (Path(__file__).parents[1] / ".github/workflows").iterdir():
        workflow = yaml.load(file.read_bytes(), yaml.BaseLoader)  # which leaves the key `on` as text
        if any(job["runs-on"] != "ubuntu-latest" for job in workflow["jobs"].values()):
            triggers |= set(workflow["on"])
    assert triggers == {"workflow_dispatch", "schedule"}
