"""Score with a model file, using only onnxruntime (with its numpy) and tokenizers.

python examples/minimal_loader.py artifacts/sentiment.textcnn "Not bad at all."
"""

import json
import os
import sys
import zipfile

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
from onnxruntime import InferenceSession
from tokenizers import Tokenizer


def load(path):
    with zipfile.ZipFile(path) as file:
        manifest = json.loads(file.read("manifest.json"))
        if manifest["format_version"] not in (1, 2, 3, 4):
            raise ValueError(f"{path} is not in a format from 1 to 4")
        tokenizer = Tokenizer.from_str(file.read("tokenizer.json").decode())
        session = InferenceSession(file.read("model.onnx"))
    if hasattr(tokenizer, "compile"):  # tokenizers 1.0
        tokenizer = tokenizer.compile()

    def scores(text):
        ids = tokenizer.encode(text).ids
        feed = {"input_ids": [ids or [0]], "padding_mask": [[1] * len(ids) or [0]]}
        [[probabilities]] = session.run(["probabilities"], feed)
        return dict(zip(manifest["labels"], probabilities.tolist(), strict=True))

    return scores


if __name__ == "__main__":
    print(load(sys.argv[1])(sys.argv[2]))
