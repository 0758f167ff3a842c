"""What `train` and `export` share: the model file's name, and their closing words."""

import shlex
from pathlib import Path

import click

from textcnn.cli.options import FILE
from textcnn.errors import InputError
from textcnn.model_file.manifest import Manifest
from textcnn.model_file.provenance import TargetPrecision
from textcnn.output_file import check_writable
from textcnn.reports.terminal import printable

output_option = click.option(
    "-o",
    "--output",
    type=FILE,
    required=True,
    metavar="NAME.textcnn",
    help="The model file to write.",
)


def check_model_output(output: Path, force: bool) -> None:
    if output.suffix != ".textcnn":
        raise InputError(
            f"{output}: a model file's name ends in .textcnn. "
            f"Try -o {output.stem or 'NAME'}.textcnn"
        )
    check_writable(output, force)


def print_summary(manifest: Manifest, output: Path) -> None:
    lines = []
    if manifest.training and manifest.training.encoder:
        lines.append(f"encoder: {manifest.training.encoder}")
    if valid := manifest.validation:
        lines.append(
            f"validation, {valid.rows:,} rows: accuracy {valid.accuracy:.1%}, "
            f"macro F1 {valid.macro_f1:.1%}, calibration error {valid.calibration_error:.3f}"
        )
        if target := valid.target_precision:
            lines.append(f"{_target_outcome(target)} (measured on {target.rows:,} rows)")
    if parity := manifest.parity:
        worst = f"{parity.max_difference:.1e} at worst"
        lines.append(f"parity with PyTorch: {worst}, on {parity.texts:,} texts")
    lines.append(f"wrote {output} ({output.stat().st_size / 1e6:.1f} MB). Try:")
    lines.append(f'  textcnn predict -m {shlex.quote(str(output))} "a text of your own"')
    click.echo(printable("\n".join(lines), keep="\n"))


def _target_outcome(target: TargetPrecision) -> str:
    if target.reached:
        return (
            f"precision {target.target:.1%}: the threshold {target.threshold:.3f} is stored, "
            f"and still answers {target.answered:.1%} of texts"
        )
    return (
        f"precision {target.target:.1%} is out of reach; "
        f"the best is {target.precision:.1%}, so no threshold for it is stored"
    )
