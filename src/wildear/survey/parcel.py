"""Sending tasks to another process. What they share, such as a model, travels once."""

import io
import os
import pickle
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle

from wildear import files
from wildear.survey.task import Task

PACKAGE = Path(__file__).parents[1]
_INSIDE_PACKAGE = f"{PACKAGE}{os.sep}"


class Briefing(NamedTuple):
    """What a worker is told once a job."""

    folder: str
    """The one that relative paths start from."""
    owner: str
    shared: bytes


class Parcel(NamedTuple):
    task: int
    path: str
    packed: bytes


class Packer:
    """Whatever the first and the last task both hold is taken to be shared, and other tasks only refer to it."""

    def __init__(self, tasks: Sequence[Task], indices: Sequence[int]) -> None:
        self._tasks = tasks
        first, last = (_contents(tasks[index]) for index in (indices[0], indices[-1]))
        self._shared = [first[key] for key in first if key in last] if len(indices) > 1 else []
        self._numbers = {id(each): number for number, each in enumerate(self._shared)}
        self.briefing = Briefing(str(Path.cwd()), files.owner, pack(self._shared))

    def parcels(self, indices: Iterable[int]) -> list[Parcel]:
        return [
            Parcel(index, str(self._tasks[index].path), pack(self._tasks[index], lambda it: self._numbers.get(id(it))))
            for index in indices
        ]


def pack(value: object, number_of: Callable[[object], int | None] = lambda _: None) -> bytes:
    """cloudpickle also carries classes that a script or a notebook has defined."""
    file = io.BytesIO()
    _Pickler(file, number_of).dump(value)
    return file.getvalue()


def unpack(packed: bytes, shared: Sequence[object] = ()) -> Any:
    return _Unpickler(packed, shared).load()


def _contents(task: Task) -> dict[int, object]:
    """Every object in a task, by identity."""
    contents: dict[int, object] = {}
    pack(task, lambda each: contents.update({id(each): each}))
    return contents


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO, number_of: Callable[[object], int | None]) -> None:
        super().__init__(file)
        self._number_of = number_of

    def persistent_id(self, value: object) -> int | str | None:
        if isinstance(value, Path) and str(value).startswith(_INSIDE_PACKAGE):
            return value.relative_to(PACKAGE).as_posix()  # another machine has the shipped models in its own place
        return self._number_of(value)


class _Unpickler(pickle.Unpickler):
    def __init__(self, packed: bytes, shared: Sequence[object]) -> None:
        super().__init__(io.BytesIO(packed))
        self._shared = shared

    def persistent_load(self, reference: int | str) -> object:
        return PACKAGE / reference if isinstance(reference, str) else self._shared[reference]
