"""What every figure gets when it is finished."""

from reprolib import report


def test_an_empty_panel_beside_a_full_one_says_so():
    figure, (empty, full) = report.panels(2)
    empty.set_title("as-published")
    full.set_title("tuned")
    full.plot([0, 1])
    report.finish(figure)
    assert [text.get_text() for text in empty.texts] == ["not run"] and not full.texts
