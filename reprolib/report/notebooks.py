"""An executed notebook as it is kept."""

import nbformat


def cleaned(notebook: nbformat.NotebookNode) -> nbformat.NotebookNode:
    """Without papermill's records and the libraries' warnings, which hold this machine's paths and times."""
    notebook.metadata.pop("papermill")
    for cell in notebook.cells:
        cell.source = cell.source.rstrip()  # papermill ends its cell with a blank line, which fails the format check
        cell.metadata = {key: value for key, value in cell.metadata.items() if key not in ("papermill", "execution")}
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    return notebook


def notebook_bytes(notebook: nbformat.NotebookNode) -> bytes:
    return f"{nbformat.writes(notebook)}\n".encode()
