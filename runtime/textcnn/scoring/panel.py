"""The models of one scoring run, each with its own share of the options."""

from dataclasses import dataclass, replace
from typing import Self

from textcnn.data.labels import find_label
from textcnn.errors import InputError
from textcnn.formats.rows.chunks import AddedColumn
from textcnn.inference.engine import Engine
from textcnn.scoring.hand_off import HandOff
from textcnn.scoring.predictions import ScoreOptions, added_columns


@dataclass(frozen=True)
class Member:
    engine: Engine
    options: ScoreOptions


@dataclass(frozen=True)
class Panel:
    members: tuple[Member, ...]
    hand_off: HandOff | None = None  # with one member

    @classmethod
    def of(
        cls, engines: list[Engine], options: ScoreOptions, *, min_scores: list[float | None]
    ) -> Self:
        """With several models, columns start with a model's name, and labels are NAME.LABEL."""
        names = [engine.file.model_name for engine in engines]
        if repeated := [name for at, name in enumerate(names) if name in names[:at]]:
            raise InputError(
                f'two models are named "{repeated[0]}", so their columns would clash. '
                "Rename a file or, if the name is stored in it, train with another --name."
            )
        members = []
        for engine, name, min_score in zip(engines, names, min_scores, strict=True):
            own = replace(
                options,
                min_score=min_score,
                prefix=options.prefix + (f"{name}_" if len(names) > 1 else ""),
                keep=_labels_of(name, options.keep, engines),
                drop=_labels_of(name, options.drop, engines),
            )
            members.append(Member(engine, own))
        return cls(tuple(members))

    def check(self) -> None:
        for member in self.members:
            member.options.check(member.engine.manifest)
        names = [column.name for column in self.added]
        if len(set(names)) < len(names):
            raise InputError("two of these models would write one column. Rename one model.")

    @property
    def added(self) -> list[AddedColumn]:
        columns = (added_columns(each.engine.manifest, each.options) for each in self.members)
        manifest, prefix = self.members[0].engine.manifest, self.members[0].options.prefix
        marks = HandOff.columns(manifest, prefix) if self.hand_off else []
        return [column for own in columns for column in own] + marks

    def qualified(self, member: Member, label: str) -> str:
        return f"{member.engine.file.model_name}.{label}" if len(self.members) > 1 else label


def _labels_of(name: str, given: tuple[str, ...], engines: list[Engine]) -> tuple[str, ...]:
    """Return those of the given labels that are this model's, without its name."""
    if len(engines) == 1:
        labels = engines[0].manifest.labels
        unknown = {label for label in given if find_label(labels, label) is None}
        return tuple(
            label.removeprefix(f"{name}.") if label in unknown else label for label in given
        )
    names = [engine.file.model_name for engine in engines]
    own = []
    for label in given:
        owners = [each for each in names if label.startswith(f"{each}.")]
        if not owners:
            raise InputError(
                f'with several models, write "{label}" as NAME.LABEL, '
                f"where NAME is one of {', '.join(names)}."
            )
        if max(owners, key=len) == name:
            own.append(label.removeprefix(f"{name}."))
    return tuple(own)
