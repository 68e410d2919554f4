"""Rerun each notebook on demo data and store the outputs that ``pytest --nbval`` compares with."""

import os
import tempfile
from pathlib import Path

from reprolib.study.batch import execute, save

if __name__ == "__main__":
    os.environ.update(REPROLIB_AUTO_IS_DEMO="1", OMP_NUM_THREADS="1", OPENBLAS_CORETYPE="Haswell")
    for file in sorted(Path(__file__).parent.glob("*.ipynb")):
        with tempfile.TemporaryDirectory() as folder:
            save(execute(file, {}, Path(folder)), file)
