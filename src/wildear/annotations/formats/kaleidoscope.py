"""Kaleidoscope's `id.csv` and `cluster.csv`, and BirdNET's tables in their style."""

from wildear.annotations.event import Event, Kind
from wildear.annotations.sheet import SPECIES_COLUMNS, Header, LabelChoice, Sheet, find_header
from wildear.annotations.text import Place, Text, score

NAME = "Kaleidoscope"
SUFFIXES: tuple[str, ...] = (".csv", ".tsv", ".txt")

_KINDS: dict[str, Kind] = {"noid": "unknown", "noise": "absent"}


def _fits(header: Header) -> bool:
    return all(map(header.has, ("IN FILE", "OFFSET", "DURATION")))


def recognises(text: Text) -> bool:
    return find_header(text, _fits) is not None


def read(text: Text, labels: LabelChoice) -> list[Event]:
    sheet = Sheet.read(text, _fits)
    if labels.column is None:
        automatic = sheet.column("AUTO ID", "TOP1MATCH", *SPECIES_COLUMNS)
        names = [manual or guess for manual, guess in zip(sheet.column("MANUAL ID"), automatic, strict=True)]
    else:
        names = labels.labels(sheet, {})
    numbers = sheet.numbers(["OFFSET"], ["DURATION"])
    columns = map(sheet.column, ("OFFSET", "DURATION", "CHANNEL", "Confidence", "INDIR", "FOLDER", "IN FILE"))
    rows = zip(sheet.rows, sheet.records(), names, *columns, strict=True)
    events = []
    with Place(text.path) as place:
        for place.line, record, label, offset, duration, channel, confidence, *parts in rows:
            start = numbers.required(offset, "OFFSET")
            length = numbers.required(duration, "DURATION")
            event = Event(
                start,
                round(start + length, 9) if length else start,
                label,
                numbers.channel(channel, first=0),
                recording="/".join(filter(None, parts)) or None,
                score=score(confidence),
                kind=_KINDS.get(label.casefold(), "call"),
                columns=record,
            )
            events.append(event)
    return events
