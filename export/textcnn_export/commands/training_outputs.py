"""The three files of `train`: the model, its checkpoint, and the state to resume from."""

from dataclasses import dataclass, field
from pathlib import Path

from textcnn.cli.options import tell
from textcnn.errors import InputError
from textcnn.model_file.archive import check_model_output
from textcnn.storage.output_file import (
    check_writable,
    real_path,
    taken_meanwhile,
    write_to_a_free_name,
)
from textcnn.storage.remote.local_copies import working_path
from textcnn.storage.remote.path import Location


@dataclass
class TrainingOutputs:
    model: Location
    force: bool
    resume: bool
    _elsewhere: dict[Location, Location] = field(default_factory=dict)  # where names were taken

    @property
    def checkpoint(self) -> Location:
        return self.model.with_suffix(".pt")

    @property
    def state(self) -> Path:
        return working_path(self.model.with_suffix(".resume"))

    @property
    def working_folder(self) -> Path:
        return real_path(working_path(self.model)).parent

    @property
    def may_be_there(self) -> bool:
        """Tell whether files may be there already, if only from the run that this one resumes."""
        return self.force or (self.resume and self.state.exists())

    def check(self) -> None:
        check_model_output(self.model, self.force)
        check_writable(self.checkpoint, self.may_be_there)

    def check_state(self) -> None:
        """Call it under the lock, since a run that is going on has a state too."""
        if self.resume or not self.state.exists():
            return
        if not self.force:
            raise InputError(
                f"{self.state}: an interrupted run left this. "
                "Go on with --resume, or start afresh with --force."
            )
        tell(f"starting afresh, in place of the interrupted run that left {self.state}")

    def write_checkpoint(self, data: memoryview) -> None:
        self._write(self.checkpoint, data, beside=self.checkpoint)

    def write_model(self, data: bytes) -> Location:
        """Return where it went. It follows its checkpoint, so that the two keep one name."""
        checkpoint = self._elsewhere.get(self.checkpoint, self.checkpoint)
        place = self._write(self.model, data, beside=checkpoint)
        self.state.unlink(missing_ok=True)
        return place

    def check_names_were_kept(self) -> None:
        if self._elsewhere:
            raise taken_meanwhile(self._elsewhere)

    def _write(self, target: Location, data: bytes | memoryview, *, beside: Location) -> Location:
        place = write_to_a_free_name(beside.with_suffix(target.suffix), data, force=self.force)
        if place != target:
            self._elsewhere[target] = place
        return place
