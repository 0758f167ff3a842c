"""Draws docs/speed.png from results/speed.json and results/accuracy.jsonl."""

import json
from pathlib import Path
from statistics import mean

import matplotlib.pyplot as plt
from accuracy import finished
from support.measuring import RESULTS

TITLES = {
    "imdb": "Long reviews (IMDB)",
    "banking77": "Short requests (Banking77)",
    "waimai": "Chinese reviews (waimai)",
}
# Each point's colour, its name among the speeds, and its names among the accuracies.
CONTENDERS = {
    "textcnn": ("#2f74d0", "predict_proba", ["good"]),
    "fastText": ("#e8721c", "fastText", ["fasttext", "fasttext-usual"]),
    "TF-IDF + SVM": ("#6b7385", "TF-IDF + SVM", ["svm"]),
}


def accuracy(name: str, contender: str) -> float:
    runs = [run for run in finished() if (run["set"], run["contender"]) == (name, contender)]
    return 100 * mean(run["score"] for run in runs)


speeds = json.loads((RESULTS / "speed.json").read_text())
figure, panels = plt.subplots(1, 3, figsize=(11, 3.2), layout="constrained", sharey=True)
for panel, (name, title) in zip(panels, TITLES.items(), strict=True):
    for label, (colour, timed_as, scored_as) in CONTENDERS.items():
        best = max(accuracy(name, contender) for contender in scored_as)
        point = speeds[name]["times_fasttext"][timed_as], best
        panel.scatter(*point, color=colour, s=70)
        panel.annotate(label, point, (0, 8), textcoords="offset points", ha="center", color=colour)
    panel.set(title=title, xlabel="speed on one thread, against fastText")
    panel.set(xscale="log", xlim=(0.02, 40))
    panel.set_xticks([0.1, 1, 10], ["0.1×", "1×", "10×"])
    panel.margins(y=0.2)
    panel.spines[["top", "right"]].set_visible(False)
panels[0].set_ylabel("test accuracy, %")
figure.savefig(Path(__file__).parents[1] / "docs" / "speed.png", dpi=110)
