"""What a release promises. A line of public_interface.txt may be added, but never changed."""

import ast
import dataclasses
import inspect
import re
from pathlib import Path

import click
from project import ROOT

import textcnn
import textcnn.fasttext
from textcnn.cli.main import COMMANDS, main
from textcnn.explanation import Span


def parameters(name, function):
    """One line for each parameter, so that a new one is an addition."""
    yield f"{name}()"
    for at, each in enumerate(inspect.signature(function).parameters.values()):
        default = "" if each.default is each.empty else f"={each.default!r}"
        if each.name != "self":
            yield f"{name}({'*' if each.kind is each.KEYWORD_ONLY else at}, {each.name}{default})"


def without_importing(module, name):
    """Rebuild a definition from its source, so that Ray and Spark need not be installed."""
    tree = ast.parse((ROOT / "runtime/textcnn" / f"{module}.py").read_text())
    definition = next(node for node in tree.body if getattr(node, "name", "") == name)
    scope = {"BaseFilter": object, "cached_property": property, "_WHOLE": "DOCUMENT"}
    exec("from __future__ import annotations\n" + ast.unparse(definition), scope)
    return scope[name]


def python_interface():
    yield from (f"textcnn.{name}" for name in textcnn.__all__)
    yield from parameters("load", textcnn.load)
    for owner in (
        textcnn.Model,
        textcnn.Prediction,
        textcnn.Explanation,
        Span,
        textcnn.TextCNNClassifier,
        textcnn.TextCNNRegressor,
        textcnn.fasttext.FastTextModel,
    ):
        fields = (
            [field.name for field in dataclasses.fields(owner)]
            if dataclasses.is_dataclass(owner)
            else []
        )
        ours = [base for base in owner.__mro__ if base.__module__.startswith("textcnn")]
        for name in dict.fromkeys([*fields, *(name for base in ours for name in vars(base))]):
            member, full = getattr(owner, name, None), f"{owner.__name__}.{name}"
            if name[0] != "_" and not name.endswith("_request"):
                yield from parameters(full, member) if inspect.isfunction(member) else [full]
    yield from parameters("TextCNNClassifier", textcnn.TextCNNClassifier)
    yield from parameters("TextCNNRegressor", textcnn.TextCNNRegressor)
    yield from parameters("ray.Scorer", without_importing("ray", "Scorer"))
    yield from parameters("spark.score", without_importing("spark", "score"))
    yield from parameters("fasttext.load_model", textcnn.fasttext.load_model)
    yield from parameters(
        "datatrove.TextCNNFilter", without_importing("datatrove", "TextCNNFilter")
    )


def flags():
    for name in COMMANDS:
        for each in main.get_command(None, name).params:
            value = (
                ""
                if getattr(each, "is_flag", False)
                else " VALUE" + "..." * (each.multiple or each.nargs < 0)
            )
            for flag in each.opts if isinstance(each, click.Option) else [""]:
                yield f"textcnn {name} {flag}{value}".replace("  ", " ")


def test_the_public_interface_is_the_pinned_one():
    pinned = Path(__file__).with_name("public_interface.txt").read_text().splitlines()
    assert sorted([*python_interface(), *flags()]) == pinned


def test_the_reference_names_every_command_and_flag():
    reference = (ROOT / "docs/reference.md").read_text()
    for line in flags():
        _, command, flag, *_ = line.split()
        assert f"textcnn {command}" in reference
        assert flag[0] != "-" or re.search(rf"`{flag}[ `]", reference), line
