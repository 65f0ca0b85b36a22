"""The `wildear` command: one module a command, each a thin layer over a workflow."""

import gc
import io
import sys
import warnings
from functools import cache
from typing import Any

import typer

from wildear.cli.adapt import adapt
from wildear.cli.benchmark import benchmark
from wildear.cli.classify import classify
from wildear.cli.datasets import datasets
from wildear.cli.denoise import denoise
from wildear.cli.detect import detect
from wildear.cli.embed import embed
from wildear.cli.evaluate import evaluate
from wildear.cli.explore import explore
from wildear.cli.info import info
from wildear.cli.models import models
from wildear.cli.pretrain import pretrain
from wildear.cli.search import search
from wildear.cli.summarize import summarize
from wildear.cli.train import train
from wildear.errors import WildearError, WildearWarning

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command()(denoise)
app.command()(adapt)
app.command()(embed)
app.command()(pretrain)
app.command()(train)
app.command()(classify)
app.command()(detect)
app.command()(evaluate)
app.command()(search)
app.command()(explore)
app.command()(summarize)
app.command()(info)
app.command()(models)
app.add_typer(datasets, name="datasets")
app.add_typer(benchmark, name="benchmark")


@app.callback()
def wildear() -> None:
    """Tools for people who record animals."""


@cache
def print_once(line: str) -> None:
    print(line, file=sys.stderr)


def show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print_once(f"warning: {message}")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # a Windows code page lacks most letters
    warnings.showwarning = show_warning
    warnings.simplefilter("always", WildearWarning)
    try:
        app()
    except (WildearError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    finally:
        gc.freeze()  # else leaving takes longer than a short job does
