"""Running the installed `textcnn serve` on a port of loopback."""

import re
import subprocess
from contextlib import contextmanager

import httpx
from project import COMMAND


@contextmanager
def serving(model, *flags):
    command = [COMMAND, "serve", "-m", model, "--port", "0", *map(str, flags)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        try:
            announced = re.search(r"http://127\.0\.0\.1:(\d+)", process.stdout.readline().decode())
            process.url, process.port = announced[0], int(announced[1])
            with httpx.Client(base_url=process.url, trust_env=False, timeout=60) as process.client:
                yield process
        finally:
            process.kill()
