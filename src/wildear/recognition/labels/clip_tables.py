"""Clips from a CSV, a TSV or a data frame with a row each."""

import os
import unicodedata
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from wildear.annotations.event import Event
from wildear.annotations.formats import plain
from wildear.annotations.sheet import LABEL_COLUMNS, Header, LabelChoice, Sheet, find_header
from wildear.annotations.tables import format_of
from wildear.annotations.text import DELIMITERS, Place, Text, column_key, is_missing
from wildear.errors import WildearError
from wildear.recognition.labels.records import Clip
from wildear.recognition.labels.splits import read_splits, split_of_manifest
from wildear.recognition.labels.wording import some

if TYPE_CHECKING:
    import pandas as pd


def _fits(header: Header) -> bool:
    return header.has(*plain.FILE) and len(header.names) > 1


def clip_sheet(path: Path) -> Sheet | None:
    """The table, if it lists clips and is no annotation program's own."""
    text = Text.read(path)
    found = format_of(text)
    header = find_header(text, _fits)
    if header and (found is None or found is plain or header.has("Path")):
        return Sheet.read(text, _fits)
    if found is None and any(text.opening(delimiter) for delimiter in DELIMITERS):
        raise WildearError(
            f"{path} is neither a list of clips nor an annotation table: "
            "give it a header with the columns path and label, or start and end in seconds."
        )
    return None


def frame_sheet(frame: "pd.DataFrame") -> Sheet:
    def cell(value: object) -> str:
        # One empty cell makes pandas turn a column of whole numbers into floats.
        whole = isinstance(value, float) and value.is_integer()
        return f"{value:.0f}" if whole else unicodedata.normalize("NFC", str(value)).strip()

    if any(frame.index.names) and not set(frame.index.names) & set(frame.columns):
        frame = frame.reset_index()
    header = Header([cell(name) for name in frame.columns])
    if not header.has(*plain.FILE):
        raise WildearError(f"The data frame has no column path, only {some(header.names)}: add one.")
    values = frame.astype(object).where(frame.notna(), "").itertuples(index=False, name=None)
    rows = {line: cells for line, row in enumerate(values, 1) if any(cells := list(map(cell, row)))}
    return Sheet(Path("The data frame"), header, rows)


def read_clips(sheet: Sheet, labels: LabelChoice) -> list[Clip]:
    header = sheet.header
    _check_times(sheet)
    by_duration = header.has(*plain.START) and not header.has(*plain.END)
    measures = (
        plain.START,
        (plain.DURATION if by_duration else plain.END) if header.has(*plain.START) else (),
        plain.LOW,
        plain.HIGH,
    )
    numbers = sheet.numbers(*measures)
    files = sheet.column(*plain.FILE)
    paths = locate(sheet.path, filter(None, files))
    usual_split = split_of_manifest(sheet.path)
    is_clear = header.has(*LABEL_COLUMNS) or len(header.names) == 2  # any other column may be a site or a date
    rows = zip(
        sheet.rows,
        sheet.records(),
        files,
        labels.labels(sheet, plain.label_candidates(sheet) if is_clear else {}),
        read_splits(sheet.path, sheet.column("Split")),
        *(sheet.column(*names) for names in (["Channel"], *measures)),
        strict=True,
    )
    clips = []
    with Place(sheet.path) as place:
        for place.line, record, file, label, split, channel, first, second, low, high in rows:
            if not file:
                raise WildearError("No recording is named: fill in the path, or delete the row.")
            if is_missing(first) and not is_missing(second):
                raise WildearError("This clip has an end but no start: give both, or neither.")
            start, end = numbers.optional(first, "The start") or 0.0, numbers.optional(second, "The end")
            if by_duration and end is not None:
                end += start
            band = numbers.optional(low, plain.LOW[0]), numbers.optional(high, plain.HIGH[0])
            Event(start, start if end is None else end, "", None, *band)  # refuses impossible bounds
            clips.append(
                Clip(paths[file], label, start, end, numbers.channel(channel), *band, split or usual_split, record)
            )
    return clips


def _check_times(sheet: Sheet) -> None:
    """Times under a name that is not understood must not turn spans into whole recordings."""
    if not sheet.header.has(*plain.START):
        keys = {column_key(name): name for name in sheet.header.names}
        odd = [name for key, name in keys.items() if key.startswith(("start", "begin", "onset")) and "date" not in key]
        if odd and any(key.startswith(("end", "stop", "offset", "duration")) for key in keys):
            raise WildearError(f"{sheet.path} has the column {odd[0]}: give times in seconds, under start and end.")


def locate(table: Path, names: Iterable[str]) -> dict[str, Path]:
    """The file of each path in a table, which is absolute or relative to the table."""
    folder = table.parent.absolute()
    places = {name: _locate(folder, name.replace("\\", "/")) for name in dict.fromkeys(names)}
    if missing := [name for name, place in places.items() if place is None]:
        raise WildearError(
            f"{table} names {len(missing)} of {len(places)} recording(s) that do not exist ({some(missing)}): "
            f"give paths that are absolute or relative to {folder}, or delete those rows."
        )
    return {name: place for name, place in places.items() if place}


def _locate(folder: Path, name: str) -> Path | None:
    places = [folder / name, folder / unicodedata.normalize("NFD", name)]  # the second as a Mac spells it
    if name.startswith("data/"):  # BEANS paths start at its `data` folder, which may have been renamed
        below = PurePosixPath(name).relative_to("data")
        places += [above / below for above in folder.parents if folder.relative_to(above).parts[:1] == below.parts[:1]]
    return next((Path(os.path.normpath(place)) for place in places if os.path.isfile(place)), None)  # noqa: PTH113
