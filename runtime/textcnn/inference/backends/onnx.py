"""The reference back end: a model's graphs in ONNX Runtime."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from textcnn.data.sequences import Floats, Ids, Indices, Sequences, batches_by_length
from textcnn.data.texts import Texts, sizes_of
from textcnn.errors import ModelFileError
from textcnn.inference.backends.backend import Backend, Output, Pooling
from textcnn.inference.backends.pieces import PIECE_TOKENS, combine_pooled, cut_pieces, overlap_of
from textcnn.inference.backends.session import open_session
from textcnn.model_file.contents import ModelFile
from textcnn.tokenizing.tokenizer import LONG_TEXT, Tokenizer

# Large enough to hide a call's fixed cost, small enough for its tensors to stay in the cache.
_TOKENS_PER_CALL = 2048
_CHARACTERS_AT_ONCE = 1 << 21
_ALL_REAL = np.ones((1, PIECE_TOKENS), np.int64)


class OnnxBackend(Backend):
    name = "onnx"

    def __init__(self, file: ModelFile, tokenizer: Tokenizer) -> None:
        self._file, self._tokenizer = file, tokenizer
        self._branches, self.label_count = file.manifest.branches, len(file.manifest.labels)
        self._model, self._head = self._open("model.onnx"), self._open("head.onnx")
        self._explainer: Any = None
        self._check_fits()

    def _open(self, member: str) -> Any:
        return open_session(self._file.graph(member), f"{self._file.name}: {member}")

    def _check_fits(self) -> None:
        """Refuse graphs that belong to another manifest or another vocabulary."""
        last_token = np.array([len(self._file.vocabulary.ids) - 1], np.int32)
        filters = sum(branch.filters for branch in self._branches)
        try:
            pooled = self._run_one(last_token, "pooled")
            logits = self._head.run(["logits"], {"pooled": pooled[None]})[0]
            if (len(pooled), logits.size) != (filters, self.label_count):
                raise ValueError("other sizes")
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise ModelFileError(
                f"{self._file.name}: damaged: its graphs do not fit its manifest and tokenizer. "
                "Export it again."
            ) from error

    def score(self, texts: Texts, max_tokens: int | None, output: Output) -> Floats:
        texts = list(texts)
        if len(texts) == 1:
            return self._score_text(texts[0], max_tokens, output)[None]
        results = np.empty((len(texts), self.label_count), np.float32)
        sizes = sizes_of(texts)
        for row in np.flatnonzero(sizes > LONG_TEXT).tolist():
            results[row] = self._score_text(texts[row], max_tokens, output)
        for rows in _groups_to_tokenize(sizes):
            group = [texts[row] for row in rows.tolist()]
            results[rows] = self._score_batch(
                self._tokenizer.encode_batch(group, max_tokens), output
            )
        return results

    def _score_text(self, text: str, max_tokens: int | None, output: Output) -> Floats:
        if len(text) > LONG_TEXT:
            return self.score_in_pieces(self._tokenizer.stream(text, max_tokens), output)
        return self.score_ids(self._tokenizer.encode(text, max_tokens), output)

    def _score_batch(self, sequences: Sequences, output: Output) -> Floats:
        results = np.empty((len(sequences), self.label_count), np.float32)
        for rows in batches_by_length(sequences.lengths, _TOKENS_PER_CALL):
            if len(rows) == 1:
                results[rows] = self.score_ids(sequences[rows[0]], output)
            else:
                results[rows] = self.score_padded(*sequences.padded(rows), output)
        return results

    def score_ids(self, ids: Ids, output: Output) -> Floats:
        if len(ids) > PIECE_TOKENS:
            return self.score_in_pieces([ids], output)
        return self._run_one(ids, output)

    def score_padded(self, input_ids: Indices, padding_mask: Indices, output: str) -> Floats:
        feed = {"input_ids": input_ids, "padding_mask": padding_mask}
        result: Floats = self._model.run([output], feed)[0]
        return result

    def score_in_pieces(
        self, blocks: Iterable[Ids], output: Output, size: int = PIECE_TOKENS
    ) -> Floats:
        pieces = cut_pieces(blocks, overlap_of(self._branches), size)
        pooled = combine_pooled(pieces, self._branches, lambda ids: self._run_one(ids, "pooled"))
        result: Floats = self._head.run([output], {"pooled": pooled[None]})[0][0]
        return result

    def _run_one(self, ids: Ids, output: str) -> Floats:
        input_ids = ids.astype(np.int64)[None]
        result: Floats = self.score_padded(input_ids, _ALL_REAL[:, : len(ids)], output)[0]
        return result

    def _explaining_session(self) -> Any:
        # Two threads may both open it; a lock could be left held by a fork.
        if self._explainer is None:
            self._explainer = self._open("explain.onnx")
        return self._explainer

    def _run_explaining_graph(self, ids: Ids, outputs: list[str]) -> list[Floats]:
        """Return outputs of `explain.onnx`, for ids that fit in one piece."""
        feed = {"input_ids": ids.astype(np.int64)[None], "padding_mask": _ALL_REAL[:, : len(ids)]}
        return list(self._explaining_session().run(outputs, feed))

    def embed(self, ids: Ids) -> Floats:
        embedded: Floats = self._run_explaining_graph(ids, ["embedded"])[0][0]
        return embedded

    def feature_maps(self, ids: Ids) -> Iterator[list[Floats]]:
        overlap = overlap_of(self._branches)
        names = [f"branch{position}.feature_map" for position in range(len(self._branches))]
        for number, piece in enumerate(cut_pieces([ids], overlap)):
            whole_maps = self._run_explaining_graph(piece, names)
            maps = []
            for branch, feature_map in zip(self._branches, whole_maps, strict=True):
                seen_before = overlap + 1 - branch.receptive_field if number else 0
                maps.append(feature_map[0, seen_before : branch.windows_in(len(piece))])
            yield maps

    def pool(self, ids: Ids) -> Pooling:
        filters = [branch.filters for branch in self._branches]
        highest, total = np.full(sum(filters), -np.inf), np.zeros(sum(filters))
        winners, seen = np.zeros(sum(filters), np.int64), np.zeros(sum(filters), np.int64)
        for maps in self.feature_maps(ids):
            top = np.concatenate([each.max(axis=0) for each in maps])
            where = np.concatenate([each.argmax(axis=0) for each in maps])
            winners = np.where(top > highest, seen + where, winners)
            highest = np.maximum(highest, top)
            total += np.concatenate([each.sum(axis=0, dtype=np.float64) for each in maps])
            seen += np.repeat([len(each) for each in maps], filters)
        is_mean = np.repeat([branch.pooling == "mean" for branch in self._branches], filters)
        smoothing = np.repeat([branch.smoothing for branch in self._branches], filters)
        return Pooling(np.where(is_mean, total / (seen + smoothing), highest), highest, winners)


def _groups_to_tokenize(sizes: Indices) -> Iterator[Indices]:
    """Group the texts of ordinary length, so that only some of their ids are held at a time."""
    ordinary = np.flatnonzero(sizes <= LONG_TEXT)
    group_of = np.cumsum(sizes[ordinary] + 32) // _CHARACTERS_AT_ONCE
    starts = np.flatnonzero(np.diff(group_of, prepend=-1)).tolist()
    for start, end in pairwise([*starts, len(ordinary)]):
        yield ordinary[start:end]
