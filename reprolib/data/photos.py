"""Product photos, within limits that keep a batch of them in memory."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from PIL import Image, ImageOps

from reprolib.data.files import Location, open_binary
from reprolib.errors import InputError

SUFFIXES = {".jpg", ".jpeg", ".png", ".webp"}
MAX_BYTES = 128 * 2**20
MAX_PIXELS = 120_000_000
MAX_ASPECT = 50  # an encoder scales the shorter side up
KEPT_SIDE = 2048


def read_bytes(photo: Location) -> bytes:
    with open_binary(photo) as stream:
        content = stream.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise InputError(f"The photo {photo.name} is larger than the limit of {MAX_BYTES >> 20} MiB.")
    return content


def check_photo(photo: Location) -> None:
    """Without decoding it."""
    with _opened(photo):
        pass


def open_photo(photo: Location) -> Image.Image:
    with _opened(photo) as image:
        upright = ImageOps.exif_transpose(image).convert("RGB")
        upright.thumbnail((KEPT_SIDE, KEPT_SIDE))
        return upright


@contextmanager
def _opened(photo: Location) -> Iterator[Image.Image]:
    too_large = f"The photo {photo.name} is past the limit of {MAX_PIXELS:,} pixels, or of {MAX_ASPECT} to 1 in shape."
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(io.BytesIO(read_bytes(photo)))
        if image.width * image.height > MAX_PIXELS or max(image.size) > MAX_ASPECT * min(image.size):
            raise InputError(too_large)
        yield image
    except Image.DecompressionBombError as error:
        raise InputError(too_large) from error
    except (OSError, ValueError, SyntaxError) as error:
        raise InputError(f"The photo {photo.name} is damaged or not an image.") from error
