"""The kernel builds with whatever compiler there is, or the true reason is given."""

import runpy
import shutil
import sys
import sysconfig
from pathlib import Path

import pytest
from project import ROOT

BUILD = runpy.run_path(str(ROOT / "hatch_build.py"))
KERNEL = ROOT / "runtime" / "kernel"


@pytest.fixture(autouse=True)
def no_choices(monkeypatch):
    monkeypatch.delenv("CC", raising=False)
    monkeypatch.delenv("CFLAGS", raising=False)


def test_any_compiler_on_the_path_is_found_and_none_is_said(tmp_path, monkeypatch):
    failing = shutil.which("false")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(BUILD["NoKernelError"], match="none of cc, gcc, clang"):
        BUILD["build_kernel"](KERNEL, tmp_path / "kernel.so")
    (tmp_path / "clang").symlink_to(failing)
    with pytest.raises(BUILD["NoKernelError"], match="clang failed with status 1"):
        BUILD["build_kernel"](KERNEL, tmp_path / "kernel.so")


def test_windows_keeps_its_backslashes_and_gets_no_flag_that_it_refuses(monkeypatch):
    monkeypatch.setenv("CC", r"C:\LLVM\bin\clang.exe -m64")
    monkeypatch.setattr(shutil, "which", lambda _: None)
    sysconfig.get_path("include")  # which reads the platform only once
    monkeypatch.setattr(sys, "platform", "win32")
    [compiler] = BUILD["compilers"]()
    assert compiler == [r"C:\LLVM\bin\clang.exe", "-m64"]
    assert "-fPIC" not in BUILD["compiler_command"](compiler, KERNEL, Path("kernel.pyd"))


def test_free_threaded_python_is_told_the_true_reason(tmp_path, monkeypatch):
    monkeypatch.setattr(sysconfig, "get_config_var", lambda name: name == "Py_GIL_DISABLED")
    with pytest.raises(BUILD["NoKernelError"], match="free-threaded"):
        BUILD["build_kernel"](KERNEL, tmp_path / "kernel.so")
