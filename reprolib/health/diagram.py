"""The architecture as a figure."""

import matplotlib.pyplot as plt

from reprolib.study import plots

BOXES = {  # a label, its place, and its colour
    "user": ("user fields", 0.0, 0, 7),
    "challenge": ("challenge fields", 1.5, 0, 7),
    "history": ("history of\nchallenge ids", 3.0, 0, 7),
    "senet": ("SENet\nreweights fields", 0.75, 1, 0),
    "overall": ("overall efficacy\np small networks", 1.875, 1, 2),
    "interest": ("interest\nattention", 3.0, 1, 1),
    "needs": ("needs", 0.75, 2, 0),
    "rates": ("loss: the challenge's\ntwo rates", 1.875, 2, 2),
    "efficacy": ("efficacy tower\nloss: reported outcomes", 0.0, 3, 2),
    "adoption": ("adoption tower\nloss: joined or not", 3.0, 3, 1),
}
ARROWS = {
    "user": ["senet"],
    "challenge": ["senet", "overall", "interest"],
    "history": ["interest"],
    "senet": ["needs"],
    "overall": ["needs", "rates"],
    "needs": ["efficacy", "adoption"],
    "interest": ["adoption"],
}


def architecture() -> None:
    ax, drawn = plots.panels(1, 3.8)[1][0], {}
    for name, (label, x, y, colour) in BOXES.items():
        frame = {"boxstyle": "round,pad=0.5", "facecolor": (*plots.COLOURS[colour], 0.2), "edgecolor": "0.3"}
        drawn[name] = ax.text(x, y, label, ha="center", va="center", bbox=frame)
    for start, ends in ARROWS.items():
        for end in ends:
            patches = {"patchA": drawn[start].get_bbox_patch(), "patchB": drawn[end].get_bbox_patch()}
            ax.annotate(
                "", BOXES[end][1:3], BOXES[start][1:3], arrowprops={"arrowstyle": "-|>", "color": "0.3", **patches}
            )
    ax.set(xlim=(-0.6, 3.6), ylim=(-0.4, 3.4))
    ax.axis("off")
    plt.show()
