"""The instruction sets that this processor may lack: NEON in qemu, and AVX-512 through SIMDe."""

import subprocess
import sys

import numpy as np
import pytest
from generated import ANY_TEXT, SHAPES, Network
from hypothesis import given
from project import FAST, ROOT

from textcnn.data.named_arrays import pack
from textcnn.inference.engine import load_engine
from textcnn.tokenizing.native import vocabulary_arrays
from textcnn.tokenizing.reference import ReferenceTokenizer

KERNEL = ROOT / "runtime" / "kernel"
VOCABULARY = load_engine(FAST).file.vocabulary
REFERENCE = ReferenceTokenizer(VOCABULARY)
FLAGS = ["-std=c11", "-O2", "-ffp-contract=off", f"-I{KERNEL}"]
COMMON = [ROOT / "tests/kernel/emulated/driver.c", *KERNEL.glob("*.c"), *KERNEL.glob("file/*.c")]
ZIG = [sys.executable, "-m", "ziglang", "cc"]


def neon(folder):
    sources = [*COMMON, *KERNEL.glob("sets/*.c")]
    target = ["-target", "aarch64-linux-musl", "-static"]
    subprocess.run([*ZIG, *target, *FLAGS, *sources, "-o", folder / "driver"], check=True)
    return ["qemu-aarch64", folder / "driver"]


def avx512(folder):
    simde = ["-DTARGET=", "-DSIMDE_ENABLE_NATIVE_ALIASES", "-include", "simde/x86/avx512.h", "-w"]
    emulated = ["-Wno-psabi", "-c", KERNEL / "sets/avx512.c", "-o", folder / "avx512.o"]
    subprocess.run(["cc", *FLAGS, *simde, *emulated], check=True)
    sources = [*COMMON, KERNEL / "sets/avx2.c", KERNEL / "sets/portable.c", folder / "avx512.o"]
    subprocess.run(["cc", *FLAGS, *sources, "-lm", "-o", folder / "driver"], check=True)
    return [folder / "driver"]


class Driver:
    def __init__(self, process):
        self._process = process

    def send(self, data):
        self._process.stdin.write(len(data).to_bytes(4, "little") + data)
        self._process.stdin.flush()

    def result(self):
        size = self._process.stdout.read(4)
        assert size, f"the driver ended with {self._process.wait()}"
        return self._process.stdout.read(int.from_bytes(size, "little"))


@pytest.fixture(scope="module", params=["NEON", "AVX-512"])
def driver(request, tmp_path_factory):
    command = {"NEON": neon, "AVX-512": avx512}[request.param](tmp_path_factory.mktemp("kernel"))
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        driver = Driver(process)
        driver.send(pack(vocabulary_arrays(VOCABULARY)))
        assert driver.result().decode() == request.param
        yield driver


@given(shape=SHAPES, text=ANY_TEXT)
def test_ids_and_scores_are_the_references(driver, shape, text):
    network = Network.generated(shape, len(VOCABULARY.ids))
    driver.send(network.index())
    driver.send(text.encode(errors="surrogatepass"))
    ids = np.frombuffer(b"".join(iter(driver.result, b"")), np.int32)
    scores = [np.frombuffer(driver.result(), np.float32).reshape(5, -1) for _ in range(3)]
    assert ids.tolist() == REFERENCE.encode(text).tolist()
    for found, expected in zip(scores, network.outputs(ids), strict=True):
        np.testing.assert_allclose(found, np.tile(expected, (5, 1)), atol=1e-5)
