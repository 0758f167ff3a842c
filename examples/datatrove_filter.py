"""A datatrove step that keeps the documents whose score for a label is high enough.

python examples/datatrove_filter.py INPUT_FOLDER OUTPUT_FOLDER LOG_FOLDER
"""

import sys

from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline.filters.base_filter import BaseFilter
from datatrove.pipeline.readers import JsonlReader
from datatrove.pipeline.writers import JsonlWriter

import textcnn


class TextCNNFilter(BaseFilter):
    name = "textcnn"

    def __init__(self, label, min_score, model=None):
        super().__init__(batch_size=256)
        self.model = textcnn.load(model)  # a model pickles, so it travels with the pipeline
        self.column = self.model.classes_.tolist().index(label)
        self.min_score = min_score

    def filter(self, doc):
        return self.filter_batch([doc])[0]

    def filter_batch(self, batch):
        scores = self.model.predict_proba(doc.text for doc in batch)[:, self.column].tolist()
        for doc, score in zip(batch, scores, strict=True):
            doc.metadata["textcnn_score"] = score
        return [score >= self.min_score for score in scores]


if __name__ == "__main__":
    source, target, logs = sys.argv[1:]
    steps = [JsonlReader(source), TextCNNFilter("positive", 0.7), JsonlWriter(target)]
    LocalPipelineExecutor(steps, logging_dir=logs).run()
