"""Running `textcnn label`, and speaking to its routes as its page does."""

import subprocess
import time
from contextlib import contextmanager

import httpx
from project import COMMAND


class RefusedError(Exception):
    pass


class Page:
    def __init__(self, client, folder=None):
        self.client, self.folder = client, folder

    def call(self, route, method="GET", **body):
        response = self.client.request(method, f"/api/{route}", json=body or None)
        if response.is_error:
            raise RefusedError(response.status_code, response.text)
        return response.json()

    def answer(self, rows, *names, blind=False):
        seen = {row["key"]: row.get("labels") for row in rows}
        return self.call("answers", "POST", seen=seen, names=names, blind=blind)

    def rows(self, route):
        return self.call("rows", "POST", keys=self.call(route)["keys"])

    def trained(self):
        self.call("training", "POST")
        training = self.until(lambda it: it["run"]["state"] != "running", "training")
        assert training["run"]["state"] == "done", training["run"]["sentence"]
        return training["model"]

    def until(self, condition, route="state"):
        for _ in range(30_000):
            if condition(answer := self.call(route)):
                return answer
            time.sleep(0.02)
        raise TimeoutError(answer)

    def settled(self):
        return self.until(
            lambda it: it["encoded"] == it["texts"] and it["grouped"] and not it["learning"]
        )

    def label_numbers(self):
        return {label["name"]: label["id"] for label in self.call("state")["labels"]}


@contextmanager
def running(*arguments, **options):
    """Give the installed command's process, its page's address, and a `Page`."""
    command = [COMMAND, "label", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            address = process.stdout.readline().strip()
            origin, token = address.split("/#")
            headers = {"authorization": f"Bearer {token}"}
            with httpx.Client(
                base_url=origin, headers=headers, timeout=120, trust_env=False
            ) as client:
                yield process, address, Page(client, options.get("cwd"))
        finally:
            process.terminate()
