"""Compiles the kernel. With no compiler the build goes on, and models run on ONNX Runtime."""

import hashlib
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from packaging.tags import sys_tags

# The kernel says itself where a multiplication and an addition are fused.
FLAGS = ["-std=c11", "-O3", "-ffp-contract=off", "-fvisibility=hidden", "-shared"]
SOURCES = ["*.c", "file/*.c", "sets/*.c", "bindings/python.c"]
COMPILERS = ["cc", "gcc", "clang"]


class NoKernelError(Exception):
    """The kernel cannot be built here. The message says why."""


def words_of(setting: str) -> list[str]:
    """Split as a shell would. On Windows a backslash belongs to a path."""
    if shutil.which(setting):  # a path with spaces, and no arguments
        return [setting]
    if sys.platform == "win32":
        return [word.strip('"') for word in shlex.split(setting, posix=False)]
    return shlex.split(setting)


def compilers() -> list[list[str]]:
    if chosen := os.environ.get("CC"):
        return [words_of(chosen)]
    return [[name] for name in COMPILERS if shutil.which(name)]


def build_or_reuse_kernel(kernel: Path, library: Path) -> None:
    """TEXTCNN_KERNEL_CACHE names a folder that spares compiling while no C file changes."""
    if not (folder := os.environ.get("TEXTCNN_KERNEL_CACHE")):
        build_kernel(kernel, library)
        return
    settings = repr((FLAGS, compilers(), os.environ.get("CFLAGS"), sys.version)).encode()
    sources = (path.read_bytes() for path in sorted(kernel.rglob("*.[ch]")))
    kept = Path(folder, hashlib.sha256(b"\0".join([settings, *sources])).hexdigest())
    if not kept.exists():
        build_kernel(kernel, library)
        kept.parent.mkdir(parents=True, exist_ok=True)
        Path(shutil.copy(library, f"{kept}.{os.getpid()}")).replace(kept)
    shutil.copy(kept, library)


def build_kernel(kernel: Path, library: Path) -> None:
    if sysconfig.get_config_var("Py_GIL_DISABLED"):
        raise NoKernelError("it uses Python's stable ABI, which free-threaded Python lacks")
    if not Path(sysconfig.get_path("include"), "Python.h").exists():
        raise NoKernelError("Python's headers are missing; they are often in a package python3-dev")
    failures = []
    for compiler in compilers():
        try:
            subprocess.run(compiler_command(compiler, kernel, library), check=True)
        except OSError as error:
            failures.append(f"{compiler[0]} does not run ({error.strerror})")
        except subprocess.CalledProcessError as error:
            failures.append(f"{compiler[0]} failed with status {error.returncode}")
        else:
            return
    raise NoKernelError("; ".join(failures) or f"none of {', '.join(COMPILERS)} is on the PATH")


def compiler_command(compiler: list[str], kernel: Path, library: Path) -> list[str]:
    sources = [path for pattern in SOURCES for path in kernel.glob(pattern)]
    command = [*compiler, *FLAGS, *words_of(os.environ.get("CFLAGS", ""))]
    command += ["-I", sysconfig.get_path("include"), *map(str, sorted(sources)), "-o", str(library)]
    if sys.platform == "darwin":
        command += ["-undefined", "dynamic_lookup"]
    if sys.platform == "win32":
        command += ["-L", str(Path(sys.base_prefix, "libs")), "-lpython3"]
        if _is_mingw(compiler):  # whose own library Python would not find when it loads the kernel
            command += ["-static-libgcc"]
    else:
        command += ["-fPIC"]
    return command


def _is_mingw(compiler: list[str]) -> bool:
    if not shutil.which(compiler[0]):
        return False
    target = subprocess.run([*compiler, "-dumpmachine"], capture_output=True, text=True).stdout
    return "mingw" in target or "windows-gnu" in target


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
            build_or_reuse_kernel(runtime / "kernel", library)
        except NoKernelError as error:
            self.app.display_warning(f"building without the kernel: {error}")
            return
        if version != "editable":
            build_data["force_include"][str(library)] = f"textcnn/{name}"
            build_data.update(pure_python=False, tag=wheel_tag())
