import warnings

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from reprolib.report.fonts import legible


def test_names_in_many_scripts_are_drawn_with_no_missing_glyph():
    given = ["Björk", "坂本龍一", "周杰伦", "이효리", "Кино", "Ελευθερία", "فيروز", "עידן", "लता", "คาราบาว", "ნინო"]
    names, families = legible([*given, "\U000e0fff"])
    assert names == [*given, "<U+E0FFF>"]
    figure = Figure()
    figure.text(0, 0, "\n".join(names), family=families)
    with warnings.catch_warnings(action="error"):
        FigureCanvasAgg(figure).draw()
