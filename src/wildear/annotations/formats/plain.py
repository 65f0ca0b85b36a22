"""CSV or TSV with a start and an end in seconds: people's own sheets, BirdNET's CSVs, and wildear's."""

from wildear.annotations.event import Event
from wildear.annotations.sheet import Header, LabelChoice, Sheet, find_header
from wildear.annotations.text import Place, Text, score
from wildear.errors import WildearError

NAME = "CSV"
SUFFIXES: tuple[str, ...] = (".csv", ".tsv", ".txt")

START = ("Start (s)", "Start Time (s)", "Start Sec", "Start Seconds", "Onset (s)", "Begin (s)")
END = ("End (s)", "End Time (s)", "End Sec", "End Seconds", "Stop (s)", "Stop Time (s)", "Offset (s)")
DURATION = ("Duration (s)",)
LOW = ("Low (Hz)", "Low Freq (Hz)", "Low Frequency (Hz)")
HIGH = ("High (Hz)", "High Freq (Hz)", "High Frequency (Hz)")
FILE = ("Path", "File Path", "File", "File Name", "Audio Path", "Audio File", "Sound File", "Sound Files", "Recording")


def _fits(header: Header) -> bool:
    return header.has(*START) and header.has(*END, *DURATION)


def recognises(text: Text) -> bool:
    return find_header(text, _fits) is not None


def label_candidates(sheet: Sheet) -> dict[int, str]:
    """A column called just `label` leaves no doubt."""
    index = sheet.header.find("Label")
    return sheet.label_candidates() if index is None else {index: sheet.header.names[index]}


def read(text: Text, labels: LabelChoice) -> list[Event]:
    sheet = Sheet.read(text, _fits)
    has_end, has_files = sheet.header.has(*END), any(sheet.column(*FILE))
    measures = (START, END if has_end else DURATION, LOW, HIGH)
    numbers = sheet.numbers(*measures)
    rows = zip(
        sheet.rows,
        sheet.records(),
        labels.labels(sheet, label_candidates(sheet)),
        *(sheet.column(*names) for names in (FILE, ["Channel"], ["Score", "Confidence"], *measures)),
        strict=True,
    )
    events = []
    with Place(text.path) as place:
        for place.line, record, label, file, channel, confidence, first, second, low, high in rows:
            if has_files and not file:
                raise WildearError("No recording is named: fill in the file on every row.")
            start = numbers.required(first, "The start")
            end = numbers.required(second, "The end") if has_end else start + numbers.required(second, "The duration")
            band = numbers.optional(low, LOW[0]), numbers.optional(high, HIGH[0])
            events.append(
                Event(
                    start,
                    end,
                    label,
                    numbers.channel(channel),
                    *band,
                    file or None,
                    None,
                    score(confidence),
                    columns=record,
                )
            )
    return events
