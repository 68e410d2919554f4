"""Opening the models that a run saved."""

from pathlib import Path

from reprolib.chapters import part_of
from reprolib.errors import InputError, choices
from reprolib.models.recommender import Recommender
from reprolib.models.state import from_files
from reprolib.storage import MODELS_FOLDER, user_path


def load_model(path: str | Path, model: str) -> Recommender:
    results_dir = user_path(path)
    folder = results_dir / MODELS_FOLDER
    if not (saved := sorted(file.stem for file in folder.glob("*.json"))):
        cause = "has no saved model" if results_dir.is_dir() else "is not a folder"
        raise InputError(f"{results_dir} {cause}. Give the folder that `reprolib run` wrote its results to.")
    if model not in saved:
        raise InputError(f"{results_dir} has no saved model {model!r}. {choices(model, saved)}")
    try:
        chapter, state = from_files(folder, model)
        return part_of(chapter, "serving").Served(model, state)
    except (OSError, LookupError, TypeError, ValueError, AttributeError, RuntimeError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"The model {model} in {folder} is damaged ({cause}). Run the chapter again.") from error
