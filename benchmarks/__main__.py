"""Lists the benchmarks, or runs one: `python benchmarks [NAME [ARGUMENT...]]`."""

import ast
import runpy
import sys
from pathlib import Path

SCRIPTS = {path.stem: path for path in sorted(Path(__file__).parent.glob("[a-z]*.py"))}


def purpose_of(script: Path) -> str:
    """It is read, not imported, since most need peers that may not be installed."""
    return ast.get_docstring(ast.parse(script.read_text())).partition("\n")[0]


if len(sys.argv) > 1 and sys.argv[1] in SCRIPTS:
    del sys.argv[0]
    runpy.run_path(str(SCRIPTS[sys.argv[0]]), run_name="__main__")
else:
    print("usage: python benchmarks NAME [PART...]\n")
    for name, script in SCRIPTS.items():
        print(f"  {name:15}{purpose_of(script)}")
    sys.exit(len(sys.argv) > 1)
