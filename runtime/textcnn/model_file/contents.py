"""A model file's members, each parsed and checked when it is first needed."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from textcnn.data.named_arrays import Array, Named, pack
from textcnn.errors import ModelFileError
from textcnn.model_file import kernel_index
from textcnn.model_file.archive import FROM_BYTES, zip_members
from textcnn.model_file.kernel_index import DEFINING_MEMBERS, INDEX
from textcnn.model_file.kernel_network import NotCoveredError, network_arrays
from textcnn.model_file.manifest import Manifest
from textcnn.model_file.onnx_graph import LENDER, borrowing, graph_constants, self_contained
from textcnn.model_file.probes import Probes
from textcnn.model_file.weights import Weights
from textcnn.tokenizing.native import native_tokenizer, vocabulary_arrays
from textcnn.tokenizing.reference import ReferenceTokenizer
from textcnn.tokenizing.tokenizer import Tokenizer
from textcnn.tokenizing.vocabulary import Vocabulary

MAX_TABLE_BYTES = 1 << 30
_BORROWERS = ("head.onnx", "explain.onnx")
_SIGNS_OF_DAMAGE = (AttributeError, KeyError, OverflowError, RecursionError, TypeError, ValueError)


class ModelFile:
    """`name` is for messages. Whatever finds a member damaged raises ModelFileError."""

    def __init__(
        self, name: str, members: dict[str, bytes], shortlists: Array | None = None
    ) -> None:
        self.name, self.members, self._new_shortlists = name, members, shortlists
        self.manifest = Manifest.from_json(members["manifest.json"], name)

    @cached_property
    def index(self) -> bytes:
        """`kernel.bin`: the file's own or, where that is missing or stale, one made now."""
        if kernel_index.has_current_index(self.members):
            return self.members[INDEX]
        return self.derived_index()

    @cached_property
    def _shortlists(self) -> Array | None:
        given = self._new_shortlists
        return kernel_index.stored_shortlists(self.members) if given is None else given.ravel()

    def derived_index(self) -> bytes:
        manifest, vocabulary = self.manifest, self.vocabulary
        if manifest.folded:
            check_table_size(self.name, len(vocabulary.ids), manifest)
        arrays = [("checksums", kernel_index.checksums(self.members))]
        arrays += vocabulary_arrays(vocabulary) + kernel_index.label_arrays(manifest)
        arrays += self._network_arrays()
        return pack(arrays, self.members[LENDER], manifest.written_format)

    def _network_arrays(self) -> list[Named]:
        in_graph = self._constants(LENDER)
        self._constants("head.onnx")  # so that a damaged one is refused
        try:
            tokens = len(self.vocabulary.ids)
            arrays = network_arrays(self.manifest, tokens, self.named_constants, in_graph)
        except NotCoveredError as reason:
            return kernel_index.coverage_arrays(str(reason))
        arrays += kernel_index.probe_arrays(self.probes, self.manifest)
        if self._shortlists is not None:
            arrays.append(("shortlists", self._shortlists))
        return arrays + kernel_index.coverage_arrays("")

    def fastest_tokenizer(self) -> Tokenizer:
        return native_tokenizer(self.index) or ReferenceTokenizer(self.vocabulary)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        with self._reading("tokenizer.json") as member:
            return Vocabulary.from_json(member)

    @cached_property
    def probes(self) -> Probes:
        with self._reading("probes.json") as member:
            return Probes.from_json(member, len(self.manifest.labels))

    @cached_property
    def named_constants(self) -> dict[str, Array]:
        return self._constants("explain.onnx")

    @cached_property
    def weights(self) -> Weights:
        with self._reading("explain.onnx"):
            return Weights.from_constants(self.named_constants, self.manifest.branches)

    def graph(self, name: str) -> bytes:
        """Return a graph that refers to nothing outside itself."""
        with self._reading(name) as member:
            return self_contained(member, self._lender_of(name))

    def _constants(self, name: str) -> dict[str, Array]:
        with self._reading(name) as member:
            return graph_constants(member, self._lender_of(name))

    def _lender_of(self, name: str) -> bytes:
        return self.members[LENDER] if name in _BORROWERS else b""

    @contextmanager
    def _reading(self, member: str) -> Iterator[bytes]:
        try:
            yield self.members[member]
        except _SIGNS_OF_DAMAGE as error:
            raise ModelFileError(
                f"{self.name}: {member} is damaged ({error}). Export the model again."
            ) from error

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(b"".join(map(self.members.__getitem__, DEFINING_MEMBERS))).hexdigest()

    @property
    def model_name(self) -> str:
        """The name that it was given in training, or else its file's."""
        file_name = "model" if self.name == FROM_BYTES else Path(os.path.abspath(self.name)).name
        return self.manifest.name or file_name.removesuffix(".textcnn") or "model"

    def identified(self) -> str:
        return f"{self.model_name}, digest {self.digest[:12]}"

    def written(self, manifest: Manifest | None = None) -> bytes:
        """Return the file in today's format, with its own manifest or with this one."""
        members = self.members | {
            "manifest.json": manifest_json(manifest or self.manifest),
            "probes.json": self.probes.best_labels().to_json(),
        }
        members |= {name: borrowing(self.graph(name), members[LENDER]) for name in _BORROWERS}
        index = ModelFile(self.name, members, self._shortlists).derived_index()
        return zip_members(members | {INDEX: index})


def manifest_json(manifest: Manifest) -> bytes:
    current = replace(manifest, format_version=manifest.written_format)
    return json.dumps(current.to_dict(), indent=1).encode()


def check_table_size(name: str, tokens: int, manifest: Manifest) -> None:
    """Refuse a model whose look-up table, built in float32 at load, would be too large."""
    size = 4 * tokens * sum(branch.width * branch.filters for branch in manifest.branches)
    if size > MAX_TABLE_BYTES:
        raise ModelFileError(
            f"{name}: folds to a table of {size >> 20:,} MiB, past the limit of "
            f"{MAX_TABLE_BYTES >> 20:,} MiB. Export it with --no-fold, or use fewer filters."
        )
