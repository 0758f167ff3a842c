"""Writes made-up support tickets to try training on. Their labels come from the templates.

python examples/make_tickets.py tickets.csv
"""

import csv
import random
import sys

PROBLEMS = {
    "billing": ["charged twice", "the invoice is wrong", "I want a refund", "my card was declined"],
    "delivery": [
        "the parcel is late",
        "no tracking number",
        "the courier never came",
        "a box is lost",
    ],
    "login": [
        "forgot my password",
        "the account is locked",
        "cannot sign in",
        "the code has expired",
    ],
}
OPENINGS = [
    "hello",
    "hi there",
    "good morning",
    "dear team",
    "urgent",
    "a question",
    "sorry to ask",
]
CLOSINGS = ["thanks", "please help", "since monday", "again", "what now", "call me", "regards"]


def tickets(count, seed=0):
    chance = random.Random(seed)
    for number in range(count):
        label = chance.choice(list(PROBLEMS))
        parts = (chance.choice(each) for each in (OPENINGS, PROBLEMS[label], CLOSINGS))
        yield {"id": f"{number:03}", "text": ", ".join(parts), "label": label}


if __name__ == "__main__":
    with open(sys.argv[1], "x", newline="") as file:
        writer = csv.DictWriter(file, ["id", "text", "label"])
        writer.writeheader()
        writer.writerows(tickets(300))
