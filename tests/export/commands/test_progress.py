import os
import pty
import subprocess
import sys
import time

from textcnn_export.commands import progress_display
from textcnn_training.progress import counted, phase

ON_A_TERMINAL = """
import time
from textcnn.cli.options import tell
from textcnn_export.commands.progress_display import progress_shown
from textcnn_training.progress import phase
with progress_shown("training"), phase("one long call"):
    time.sleep(1)
    tell("done")
"""


def test_a_log_gets_occasional_lines_about_the_innermost_phase(monkeypatch, capsys):
    def wait_for(words):
        deadline, log = time.monotonic() + 30, ""
        while words not in log:
            assert time.monotonic() < deadline, log
            time.sleep(0.01)
            log += capsys.readouterr().err
        assert "\r" not in log

    monkeypatch.setattr(progress_display, "SECONDS_BETWEEN_LINES", 0.02)
    with progress_display.progress_shown("training"):
        with phase("one long call"):
            wait_for("one long call: ")
        for step in counted(range(4), "epoch 1"):
            if step == 1:
                wait_for("epoch 1: 25%")
        wait_for("training: ")


def test_a_terminal_gets_a_line_that_makes_way_for_messages():
    screen, terminal = pty.openpty()
    subprocess.run([sys.executable, "-c", ON_A_TERMINAL], stderr=terminal, check=True)
    drawn = os.read(screen, 10_000).decode()
    os.close(screen), os.close(terminal)
    assert "one long call: 0 s" in drawn
    assert " \rdone\r\n" in drawn
