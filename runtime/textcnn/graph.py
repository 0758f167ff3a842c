"""Running a model's graphs on token ids: one text, a batch, or a stream of pieces."""

from collections.abc import Iterable

import numpy as np

from textcnn.errors import ModelFileError
from textcnn.manifest import Manifest
from textcnn.pieces import PIECE_TOKENS, combine_pooled, cut_pieces, overlap_of
from textcnn.sequences import Floats, Ids, Sequences, batches_by_length
from textcnn.session import open_session

# Large enough to hide a call's fixed cost, small enough for its tensors to stay in the cache.
_TOKENS_PER_CALL = 2048
_ALL_REAL = np.ones((1, PIECE_TOKENS), np.int64)


class Graph:
    """`model.onnx` and `head.onnx`. An `output` is "logits" or "probabilities"."""

    def __init__(self, members: dict[str, bytes], manifest: Manifest, name: str) -> None:
        self.session = open_session(members["model.onnx"], f"{name}: model.onnx")
        self._head = open_session(members["head.onnx"], f"{name}: head.onnx")
        self._branches, self._labels = manifest.branches, len(manifest.labels)

    def check_fits(self, tokens: int, name: str) -> None:
        """Refuse graphs that belong to another manifest or another vocabulary."""
        try:
            pooled = self._run(np.array([tokens - 1], np.int32), "pooled")
            logits = self._head.run(["logits"], {"pooled": pooled[None]})[0]
            if (len(pooled), logits.size) != (sum(b.filters for b in self._branches), self._labels):
                raise ValueError("other sizes")
        except Exception as error:
            raise ModelFileError(
                f"{name}: damaged: its graphs do not fit its manifest and tokenizer. "
                "Export it again."
            ) from error

    def one(self, ids: Ids, output: str) -> Floats:
        return self._run(ids, output) if len(ids) <= PIECE_TOKENS else self.stream([ids], output)

    def stream(self, blocks: Iterable[Ids], output: str, size: int = PIECE_TOKENS) -> Floats:
        pieces = cut_pieces(blocks, overlap_of(self._branches), size)
        pooled = combine_pooled(pieces, self._branches, lambda ids: self._run(ids, "pooled"))
        result: Floats = self._head.run([output], {"pooled": pooled[None]})[0][0]
        return result

    def batch(self, sequences: Sequences, output: str) -> Floats:
        results = np.empty((len(sequences), self._labels), np.float32)
        for rows in batches_by_length(sequences.lengths, _TOKENS_PER_CALL):
            if len(rows) == 1:
                results[rows] = self.one(sequences[rows[0]], output)
            else:
                input_ids, padding_mask = sequences.padded(rows)
                feed = {"input_ids": input_ids, "padding_mask": padding_mask}
                results[rows] = self.session.run([output], feed)[0]
        return results

    def _run(self, ids: Ids, output: str) -> Floats:
        feed = {"input_ids": ids.astype(np.int64)[None], "padding_mask": _ALL_REAL[:, : len(ids)]}
        result: Floats = self.session.run([output], feed)[0][0]
        return result
