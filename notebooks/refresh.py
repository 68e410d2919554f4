"""Rerun the given notebooks on demo data and store the outputs that ``pytest --nbval`` compares with."""

import os
import sys
import tempfile
from pathlib import Path

from reprolib.cli.notebooks import execute, save

if __name__ == "__main__":
    os.environ.update(REPROLIB_AUTO_IS_DEMO="1", OMP_NUM_THREADS="1", OPENBLAS_CORETYPE="Haswell")
    for file in [Path(name).resolve() for name in sys.argv[1:]]:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["PYTHONPATH"] = str(file.parent)  # for a paper's own code
            save(execute(file, {}, Path(folder)), file)
