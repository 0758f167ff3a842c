"""Add a label and a score to a DataFrame."""

from pathlib import Path

import pandas

import textcnn

frame = pandas.read_csv(Path(__file__).with_name("reviews.csv"), dtype=str)
predictions = textcnn.load().classify(frame["text"].fillna(""))
frame["predicted_label"] = [each.label for each in predictions]
frame["predicted_score"] = [each.score for each in predictions]
print(frame.to_string())
