"""Install reprolib in a new environment outside the checkout, run chapters there, and take recommendations.

Run as: python tests/check_installed.py [--git] [CHAPTER...]    (--git installs the last commit in place of a wheel)
"""

import json
import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CHAPTERS = ["cprfa", "dae", "health", "word2vec"]
# Any module that needs a package which only the checkout's extras bring fails here.
IMPORT_ALL = """
import importlib, pkgutil, reprolib
from reprolib.cli.notebooks import NOTEBOOKS
for module in pkgutil.walk_packages(reprolib.__path__, "reprolib."):
    importlib.import_module(module.name)
print(NOTEBOOKS, *sorted(file.stem for file in NOTEBOOKS.iterdir()), sep="\\n")
"""


def check(folder, from_git, chapters):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def call(program, *arguments):
        command, cache = [folder / "venv/bin" / program, *arguments], {"REPROLIB_CACHE": str(folder / "cache")}
        return subprocess.check_output(command, cwd=folder, env=environment | cache, text=True)

    venv.create(folder / "venv", with_pip=True)
    if not from_git:
        call("pip", "wheel", "--quiet", "--no-deps", ROOT)
    source = f"git+{ROOT.as_uri()}" if from_git else next(folder.glob("*.whl"))
    call("pip", "install", "--quiet", "-c", ROOT / "constraints.txt", source)
    notebooks, *names = call("python", "-c", IMPORT_ALL).splitlines()
    assert Path(notebooks).is_relative_to(folder) and names == CHAPTERS, (notebooks, names)
    for chapter in chapters:
        given = {"data": "demo", "results_dir": chapter, "repeats": "2", "trials": "1", "extras": "none"}
        print(call("reprolib", "run", chapter, *(word for pair in given.items() for word in ("-p", *pair))))
        assert (folder / chapter / "report.html").exists()
        state = json.loads((folder / chapter / "models/recommended.json").read_bytes())["state"]
        item = state["items"]["$table"]["item_id"][0]
        for model in (chapter, "recommended"):
            print(listed := call("reprolib", "recommend", chapter, "--history", item, "--model", model, "-k", "3"))
            assert len(listed.splitlines()) == 4


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        check(
            Path(scratch).resolve(), "--git" in sys.argv, [name for name in sys.argv[1:] if name != "--git"] or CHAPTERS
        )
