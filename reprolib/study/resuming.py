"""What a new run may take from the result folder that it will replace."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from reprolib.errors import InputError
from reprolib.study.folder import Folder
from reprolib.study.ledger import Ledger
from reprolib.study.record import Record
from reprolib.study.result_files import FORMAT, holds_a_run

# These say where a run goes, or which pieces of the experiment it asks for. The data is compared by its digest.
FREE = {
    *("data", "device", "jobs", "scheduler", "results_dir", "save_models", "resume", "plan"),
    *("models", "protocols", "extras", "settings", "repeats", "side_repeats", "trials"),
}


def stored_work(folder: Path, record: Record, trusts: bool) -> Ledger:
    """The folder's searches and fits, if they are of the same experiment. If the user ``trusts`` them, they must be."""
    if not holds_a_run(folder):
        return Ledger()
    stored = Folder(folder)
    cause = how_it_differs(stored.manifest(), record, with_splits=trusts)
    works = {} if cause else stored.works()
    if trusts and not works:
        raise InputError(
            f"resume is trust, but this run cannot go on from {folder}: {cause or 'its files are damaged'}. "
            "Choose another results_dir, or leave resume out to replace those results."
        )
    return Ledger(works, trusts)


def how_it_differs(manifest: Mapping[str, Any], record: Record, with_splits: bool) -> str:
    """The first way in which a stored run is another experiment than the live one, or nothing."""
    if manifest["format"] != FORMAT:
        return f"it is of format {manifest['format']}"
    stored, live = _facts(manifest), _facts(record.experiment())
    for name in (name for name in live if name in stored and stored[name] != live[name]):
        return f"{name} is {live[name]!r} now, and was {stored[name]!r}"
    for protocol, (first, *_) in manifest["splits"].items() if with_splits else ():
        if protocol in record.task.protocols and first != record.split_digest(protocol, 0):
            return f"the protocol {protocol} now tests on other rows"
    return ""


def _facts(manifest: Mapping[str, Any]) -> dict[str, Any]:
    given = {name: value for name, value in (manifest["parameters"] | manifest["budget"]).items() if name not in FREE}
    return {"the chapter": manifest["chapter"], **given, "the data's digest": manifest["data"]["digest"][:12]}
