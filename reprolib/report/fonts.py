"""Names in any script, in figures."""

from collections.abc import Iterable, Iterator
from functools import cache

import noto_cjk_sans_otc
import pymupdf_fonts
from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

from reprolib.storage import cache_dir, write_files

FIRST = "DejaVu Sans"


def legible(names: Iterable[str]) -> tuple[list[str], list[str]]:
    """The names, and the font families that draw them. A character that no font has is written as its code."""
    names = [" ".join(name.split()) for name in names]
    families: list[str] = []
    missing = set("".join(names))
    for family, font in _fonts():
        if (found := {character for character in missing if font.get_char_index(ord(character))}) or not families:
            families.append(family)
        if not (missing := missing - found):
            break
    codes = {ord(character): f"<U+{ord(character):04X}>" for character in missing}
    return [name.translate(codes) for name in names], families


def _fonts() -> Iterator[tuple[str, FT2Font]]:
    """Those that come with the package, then the machine's own."""
    bundled = _bundled()
    installed = {font.name for font in font_manager.fontManager.ttflist if font.weight == 400}
    for family in [FIRST, *bundled, *sorted(name for name in installed if not name.startswith("Last Resort"))]:
        yield family, FT2Font(font_manager.findfont(font_manager.FontProperties(family=[family])))


@cache
def _bundled() -> list[str]:
    """Noto has Chinese, Japanese and Korean, and FiraGO adds Devanagari and Thai."""
    write_files(cache_dir("fonts"), {"FiraGO.ttf": pymupdf_fonts.myfont("figo")})
    files = [str(noto_cjk_sans_otc.FONT_PATH), str(cache_dir("fonts") / "FiraGO.ttf")]
    for file in files:
        font_manager.fontManager.addfont(file)
    return [FT2Font(file).family_name for file in files]
