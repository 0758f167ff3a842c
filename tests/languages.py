"""The C library, the Go module and the jar as their users get them, each under a small driver.

A driver takes a model, a file of texts, each after its 32-bit size, and a mode: "score", "explain"
or "time". For each text it prints a JSON object. Labels go by their positions, and places in a
text by bytes.
"""

import json
import os
import platform
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from project import ROOT

DRIVERS = ROOT / "tests/integrations/drivers"


@dataclass
class Driver:
    folder: Path
    command: list
    encoding: str = "utf-8"

    def run(self, model, texts, mode):
        encoded = [text.encode(self.encoding, "surrogatepass") for text in texts]
        path = self.folder / "texts"
        path.write_bytes(b"".join(len(each).to_bytes(4, "little") + each for each in encoded))
        return subprocess.run([*self.command, model, path, mode], capture_output=True, text=True)

    def answers(self, model, texts, mode="explain"):
        done = self.run(model, texts, mode)
        assert done.returncode == 0, done.stderr
        assert not done.stderr
        rows = list(map(json.loads, done.stdout.splitlines()))
        for row, text in zip(rows, texts, strict=True):
            for side in row.keys() & {"for", "against"}:
                row[side] = [[self._cut(text, start, end), size] for start, end, size in row[side]]
        return rows

    def _cut(self, text, start, end):
        whole = text.encode(self.encoding, "surrogatepass")
        return whole[start:end].decode(self.encoding, "surrogatepass")


def manual_block(language):
    [code] = re.findall(rf"(?s)```{language}\n(.*?)```", (ROOT / "docs/languages.md").read_text())
    return code


def make_library(folder):
    """Return the folder that holds include/ and lib/."""
    places = [f"DIST={folder}/dist", f"OBJECT_FOLDER={folder}/objects"]
    subprocess.run(["make", "--silent", "library", *places], cwd=ROOT, check=True)
    return folder / "dist"


def c_driver(folder, library):
    search = os.environ | {"PKG_CONFIG_PATH": str(library / "lib/pkgconfig")}
    query = ["pkg-config", "--cflags", "--libs", "textcnn"]
    flags = subprocess.check_output(query, env=search, text=True).split()
    flags += ["-pthread", f"-Wl,-rpath,{library}/lib"]
    subprocess.run(["cc", DRIVERS / "driver.c", *flags, "-o", folder / "driver"], check=True)
    return Driver(folder, [folder / "driver"])


def go_driver(folder):
    """It is built from a vendored copy, which shows that the module holds all of its sources."""
    shutil.copy(DRIVERS / "driver.go", folder)
    needs = ["-require=textcnn@v0.0.0", f"-replace=textcnn={ROOT}/runtime"]
    for step in (["mod", "init", "driver"], ["mod", "edit", *needs], ["mod", "vendor"], ["build"]):
        subprocess.run(["go", *step], cwd=folder, env=os.environ | {"GOPROXY": "off"}, check=True)
    return Driver(folder, [folder / "driver"])


def java_driver(folder):
    """The jar is for this platform alone: the others take minutes to build."""
    own = f"{platform.machine()}-linux"
    subprocess.run([ROOT / "runtime/java/build-jar", folder, own], check=True)
    jar = folder / "textcnn.jar"
    subprocess.run(["javac", "-cp", jar, "-d", folder, DRIVERS / "Driver.java"], check=True)
    return Driver(folder, ["java", "-cp", f"{jar}:{folder}", "Driver"], "utf-16-le")
