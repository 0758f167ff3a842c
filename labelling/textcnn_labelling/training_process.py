"""`textcnn train` as the page runs it: a line of JSON now and then says how far it has come."""

import json

from textcnn.cli.main import run
from textcnn_training.progress import Phase, watching


def _show(current: Phase) -> None:
    share = current.done / current.total if current.total else None
    print(json.dumps({"phase": current.title, "share": share}), flush=True)


if __name__ == "__main__":
    with watching("starting", _show, seconds=0.5):
        run()
