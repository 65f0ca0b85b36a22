"""Writing files so that a kill or a full disk never leaves a partial one under its final name."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a hidden path beside `path`, and rename it to `path` if the block finishes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="")


@contextmanager
def sweeping(folders: Iterable[Path]) -> Iterator[None]:
    """When the block finishes, delete the partial files of killed runs: those that have not grown since it began."""
    sizes = {}
    for path in (path for folder in folders for path in folder.glob(".*.[0-9]*.partial")):
        with suppress(OSError):
            sizes[path] = path.stat().st_size
    yield
    for path, size in sizes.items():
        with suppress(OSError):
            if path.stat().st_size == size:
                path.unlink()
