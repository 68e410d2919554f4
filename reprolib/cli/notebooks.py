"""Run the chapters that a study file lists, and keep their notebooks and results beside it."""

import logging
import os
import signal
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import nbformat
import papermill
import psutil
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager
from traitlets import default
from traitlets.config import Config

from reprolib.errors import InputError
from reprolib.models.user_code import PACKAGE
from reprolib.registry import CHAPTERS, find_paper
from reprolib.report.notebooks import cleaned, notebook_bytes
from reprolib.storage import user_path, write_files
from reprolib.study.plan import Listed

# A wheel has them inside the package, and a checkout beside it.
NOTEBOOKS = PACKAGE / "notebooks" if (PACKAGE / "notebooks").is_dir() else PACKAGE.parent / "notebooks"
ENCRYPTED = Config({"KernelManager": {"transport_encryption": "auto"}})  # the user's data passes a local socket


class OwnKernel(AsyncKernelManager):
    """Starts this interpreter, whatever kernel is installed as python3."""

    @default("kernel_spec_manager")
    def _native_alone(self) -> KernelSpecManager:
        return KernelSpecManager(kernel_dirs=[])


def run_entry(entry: Listed, folder: Path) -> None:
    """Write ``results/<chapter>/<name>/`` and ``chapters/<chapter>/<name>.ipynb`` under ``folder``."""
    parameters = {"save_models": False} | entry.parameters | {"results_dir": f"results/{entry.chapter}/{entry.name}"}
    notebook = execute(notebook_of(entry.chapter), parameters, folder)
    notebook.cells[0].source = notebook.cells[0].source.replace("\n", f" on {entry.name}\n", 1)
    save(notebook, folder / "chapters" / entry.chapter / f"{entry.name}.ipynb")


def notebook_of(chapter: str) -> Path:
    """Ours, or the one in the folder of a paper from outside."""
    if chapter in CHAPTERS:
        return NOTEBOOKS / f"{chapter}.ipynb"
    if not (file := Path(chapter, f"{find_paper(chapter).name}.ipynb")).is_file():
        raise InputError(f"There is no notebook at {file}.")
    # Its kernel starts in the caller's folder, and has to find the paper's code.
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(file.parent.resolve())]))
    return file


def execute(
    file: Path, parameters: dict[str, Any], working_folder: Path, report: bool = False
) -> nbformat.NotebookNode:
    """Run a notebook with papermill. With ``report``, its study saves the report together with its results."""
    anchor_folders()
    with tempfile.TemporaryDirectory() as scratch, _stopping_at_once():
        output = Path(scratch, "out.ipynb")
        start = f"__import__('importlib').import_module('reprolib.report.pages').attach_to_results({str(output)!r})"
        kernel = {
            "kernel_manager_class": OwnKernel,
            "extra_arguments": [f"--IPKernelApp.code_to_run={start}"] if report else [],
        }
        try:
            papermill.execute_notebook(
                file.resolve(),
                output,
                parameters,
                kernel_name="python3",
                cwd=working_folder,
                config=ENCRYPTED,
                **kernel,
            )
        except papermill.PapermillExecutionError as error:
            if error.ename in (InputError.__name__, OSError.__name__, PermissionError.__name__):
                raise InputError(error.evalue) from None
            raise
        return cleaned(nbformat.read(output, as_version=4))


@contextmanager
def _stopping_at_once() -> Iterator[None]:
    """On Ctrl-C the kernel and its workers would each print a traceback. All that they write is whole or absent."""

    def stop(*_: Any) -> None:
        logging.disable()  # asyncio would report the kernel's death
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        raise KeyboardInterrupt

    usual = signal.signal(signal.SIGINT, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)


def anchor_folders() -> None:
    """Before work that starts in another folder."""
    for name in ("REPROLIB_DATA", "REPROLIB_CACHE"):
        if os.environ.get(name):
            os.environ[name] = str(user_path(os.environ[name]).resolve())


def save(notebook: nbformat.NotebookNode, file: Path) -> None:
    write_files(file.parent, {file.name: notebook_bytes(notebook)})
