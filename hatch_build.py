"""Compiles the kernel. With no compiler the build goes on, and models run on ONNX Runtime."""

import os
import shlex
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from packaging.tags import sys_tags

# The kernel says itself where a multiplication and an addition are fused.
FLAGS = ["-std=c11", "-O3", "-ffp-contract=off", "-fvisibility=hidden", "-fPIC", "-shared"]


def compiler_command(kernel: Path, library: Path) -> list[str]:
    sources = [*kernel.glob("*.c"), *kernel.glob("sets/*.c"), kernel / "bindings" / "python.c"]
    command = [*shlex.split(os.environ.get("CC", "cc")), *FLAGS]
    command += shlex.split(os.environ.get("CFLAGS", ""))
    command += ["-I", sysconfig.get_path("include"), *map(str, sorted(sources)), "-o", str(library)]
    if sys.platform == "darwin":
        command += ["-undefined", "dynamic_lookup"]
    if sys.platform == "win32":
        command += ["-L", str(Path(sys.base_prefix, "libs")), "-lpython3"]
    return command


def wheel_tag() -> str:
    """One wheel serves Python 3.11 and all later ones. auditwheel adds the manylinux tag."""
    platforms = (tag.platform for tag in sys_tags())
    plain = next(name for name in platforms if not name.startswith(("manylinux", "musllinux")))
    return f"cp311-abi3-{plain}"


class CompileKernel(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        runtime = Path(self.root, "runtime")
        name = "_kernel.pyd" if sys.platform == "win32" else "_kernel.abi3.so"
        self._scratch = tempfile.TemporaryDirectory()
        library = (
            runtime / "textcnn" if version == "editable" else Path(self._scratch.name)
        ) / name
        try:
            subprocess.run(compiler_command(runtime / "kernel", library), check=True)
        except (OSError, subprocess.CalledProcessError) as error:
            self.app.display_warning(f"building without the kernel: {error}")
            return
        if version != "editable":
            build_data["force_include"][str(library)] = f"textcnn/{name}"
            build_data.update(pure_python=False, tag=wheel_tag())
