"""Compiles the tokenizer's optional C extension. With no compiler, the build goes on."""

import os
import shlex
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CompileEncoder(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        package = Path(self.root, "runtime", "textcnn")
        name = "_encoder" + sysconfig.get_config_var("EXT_SUFFIX")
        self._scratch = tempfile.TemporaryDirectory()
        library = (package if version == "editable" else Path(self._scratch.name)) / name
        command = [*shlex.split(os.environ.get("CC", "cc")), "-O3", "-shared", "-fPIC"]
        command += ["-I", sysconfig.get_path("include"), str(package / "_encoder.c")]
        command += ["-undefined", "dynamic_lookup"] if sys.platform == "darwin" else []
        try:
            subprocess.run([*command, "-o", str(library)], check=True)
        except (OSError, subprocess.CalledProcessError) as error:
            self.app.display_warning(f"building without the C tokenizer: {error}")
            return
        if version != "editable":
            build_data["force_include"][str(library)] = f"textcnn/{name}"
            build_data.update(pure_python=False, infer_tag=True)
