"""nbval accepts rounding in trained cells and nothing else, and the book accepts no error."""

import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output

from reprolib.cli.notebooks import NOTEBOOKS


def test_changed_numbers_words_and_errors_fail(tmp_path):
    def cell(stored, tags=("trained",), source='HTML("auc 0.850 of 12")'):
        data = {"text/html": stored, "text/plain": "<IPython.core.display.HTML object>"}
        output = new_output("execute_result", data, execution_count=1)
        source = f"from IPython.display import HTML\n{source}"
        return new_code_cell(source, outputs=[output], execution_count=1, metadata={"tags": list(tags)})

    cells = [cell(text) for text in ("auc 0.852 of 12", "auc 0.860 of 12", "auc 0.850 of 13", "acc 0.850 of 12")]
    cells += [cell("auc 0.852 of 12", tags=()), cell("auc 0.850 of 12", source="1 / 0")]
    ranker = 'HTML("<td>recommended</td> 0.850 [0.800, 0.900]")'
    cells += [cell(f"<td>recommended</td> {mean} [0.7, 1.0]", source=ranker) for mean in ("0.860", "0.880")]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(new_notebook(cells=cells, metadata=kernel), tmp_path / "check.ipynb")
    shutil.copy(NOTEBOOKS.parent / "conftest.py", tmp_path)
    run = subprocess.run(
        [sys.executable, "-m", "pytest", "--nbval", "-q"], cwd=tmp_path, capture_output=True, text=True
    )
    assert run.stdout.startswith(".FFFFF.F"), run.stdout


@pytest.mark.parametrize(("source", "builds"), [("1 / 1", True), ("1 / 0", False)])
def test_a_page_that_raises_fails_the_book(tmp_path, source, builds):
    root = NOTEBOOKS.parent
    shutil.copy(root / "_config.yml", tmp_path)
    for folder in ("book/_static", "book/_ext"):
        shutil.copytree(root / folder, tmp_path / folder)
    shutil.copy(root / "book/references.bib", tmp_path / "book")
    (tmp_path / "_toc.yml").write_text("format: jb-book\nroot: page\n")
    front_matter = (root / "book/dae.md").read_text(encoding="utf-8").partition("\n# ")[0]
    (tmp_path / "page.md").write_text(f"{front_matter}\n# Page\n\n```{{code-cell}} ipython3\n{source}\n```\n")
    command = [Path(sys.executable).with_name("jupyter-book"), "build", tmp_path, "--warningiserror", "--keep-going"]
    assert (subprocess.run(command, capture_output=True).returncode == 0) == builds
