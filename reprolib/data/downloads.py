"""Official data sets, downloaded once."""

from pathlib import Path

import pooch

from reprolib.errors import InputError
from reprolib.progress import progress


def download(url: str, folder: Path, checksum: str | None = None) -> Path:
    """Fetch ``url`` unless the folder has its file. A reply that is cut short or fails its checksum is not kept."""
    name = url.rsplit("/", 1)[-1]
    # pooch asks the bar for its truth value, which needs a total.
    bar = progress(None, f"Downloading {name}", total=1, unit="B", unit_scale=True)
    try:
        return Path(pooch.retrieve(url, checksum, name, folder, downloader=pooch.HTTPDownloader(progressbar=bar)))
    except (OSError, ValueError) as error:
        raise InputError(f"Could not download {url}: {error}. You can put a copy in {folder} yourself.") from error
