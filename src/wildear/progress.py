"""The one progress display."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

SECONDS_A_LINE = 300


@dataclass
class _Log:
    description: str
    total: float
    done: float = 0.0
    last_line: float = field(default_factory=time.monotonic)

    def advance(self, amount: float) -> None:
        self.done += amount
        if self.total and time.monotonic() - self.last_line > SECONDS_A_LINE:
            self.last_line = time.monotonic()
            print(f"{self.description}: {self.done / self.total:.1%}", file=sys.stderr, flush=True)


@contextmanager
def progress(description: str, total: float) -> Iterator[Callable[[float], None]]:
    """Yield a function that advances a bar on standard error. In a log, there is a line now and then."""
    if os.environ.get("RANK", "0") != "0":  # of the processes that `torchrun` starts, the first speaks for all
        yield lambda amount: None
        return
    if not sys.stderr.isatty():
        yield _Log(description, total).advance
        return

    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(escape(description), total=total)
        yield lambda amount: bar.advance(task, amount)
