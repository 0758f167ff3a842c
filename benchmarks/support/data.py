"""The public data sets that the benchmarks use, in the folder that TEXTCNN_DATA names."""

import gzip
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

DATA = Path(os.environ.get("TEXTCNN_DATA", Path(__file__).parents[3] / "shared" / "data"))
Rows = tuple[list[str], list[Any]]


@dataclass(frozen=True)
class DataSet:
    folder: str
    train_split: str = "train"
    figure: str = "accuracy"

    def path(self, split: str) -> Path:
        return DATA / self.folder / f"{self.train_split if split == 'train' else split}.jsonl.gz"

    def read(self, split: str) -> Rows:
        with gzip.open(self.path(split), "rb") as lines:
            rows = [json.loads(line) for line in lines]
        return [row["text"] for row in rows], [row["label"] for row in rows]


SPEED_SETS = {"edu": DataSet("edu")}  # web pages
SETS = {
    "imdb": DataSet("imdb"),
    "sst2": DataSet("sst2"),
    "sst2-phrases": DataSet("sst2", "train_phrases"),
    "sst5": DataSet("sst5"),
    "mr": DataSet("mr"),
    "trec": DataSet("trec"),
    "banking77": DataSet("banking77"),
    "clinc150": DataSet("clinc150"),
    "waimai": DataSet("waimai"),
    "goemotions": DataSet("goemotions", figure="macro_f1"),
    "cooking": DataSet("cooking", figure="micro_f1"),
    "ohsumed": DataSet("ohsumed"),
    "wisesight": DataSet("wisesight"),
    "languages": DataSet("languages"),
}
