"""Draws docs/speed.png from results/speed.json."""

import json
from pathlib import Path

import matplotlib.pyplot as plt
from measuring import RESULTS

TITLES = {
    "imdb": "Long reviews (IMDB)",
    "banking77": "Short requests (Banking77)",
    "waimai": "Chinese reviews (waimai)",
}
COLOURS = {"textcnn": "#2f74d0", "fastText": "#e8721c", "TF-IDF + SVM": "#6b7385"}

results = json.loads((RESULTS / "speed.json").read_text())
figure, panels = plt.subplots(1, 3, figsize=(11, 3.2), layout="constrained", sharey=True)
for panel, (name, title) in zip(panels, TITLES.items(), strict=True):
    rates, accuracy = results[name]["texts_a_second"], results[name]["accuracy"]
    for contender, colour in COLOURS.items():
        point = rates[contender] / rates["fastText"], 100 * accuracy[contender]
        panel.scatter(*point, color=colour, s=70)
        panel.annotate(
            contender, point, (0, 8), textcoords="offset points", ha="center", color=colour
        )
    panel.set(
        title=title, xscale="log", xlim=(0.03, 8), xlabel="speed on one thread, against fastText"
    )
    panel.set_xticks([0.1, 0.3, 1, 3], ["0.1×", "0.3×", "1×", "3×"])
    panel.margins(y=0.2)
    panel.spines[["top", "right"]].set_visible(False)
panels[0].set_ylabel("test accuracy, %")
figure.savefig(Path(__file__).parents[1] / "docs" / "speed.png", dpi=110)
