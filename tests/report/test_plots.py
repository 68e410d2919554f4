"""What every figure gets when it is finished."""

import pytest

from reprolib import report


def test_an_empty_panel_beside_a_full_one_says_so():
    figure, (empty, full) = report.panels(2)
    empty.set_title("as-published")
    full.set_title("tuned")
    full.plot([0, 1])
    report.finish(figure)
    assert [text.get_text() for text in empty.texts] == ["not run"] and not full.texts


@pytest.mark.filterwarnings("error")
def test_names_in_any_script_are_drawn():
    figure, (ax,) = report.panels()
    ax.plot([0, 1], label="红楼梦 हिन्दी")
    ax.set_yticks([0, 1], ["한국어", "ไทย"])
    report.finish(figure).savefig("figure.png")
    assert figure.legends[0].get_texts()[0].get_text() == "红楼梦 हिन्दी"
