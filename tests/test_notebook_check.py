"""The nbval set-up accepts rounding in trained cells, and nothing else."""

import shutil
import subprocess
import sys

import nbformat
from nbformat.v4 import new_code_cell, new_notebook, new_output

from reprolib.study.batch import NOTEBOOKS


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
    shutil.copy(NOTEBOOKS / "conftest.py", tmp_path)
    run = subprocess.run(
        [sys.executable, "-m", "pytest", "--nbval", "-q"], cwd=tmp_path, capture_output=True, text=True
    )
    assert run.stdout.startswith(".FFFFF.F"), run.stdout
