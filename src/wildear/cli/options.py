"""Options that several commands share, so that their names and help agree."""

from pathlib import Path
from typing import Annotated

from typer import Option

Workers = Annotated[int | None, Option(metavar="N", help="Cores to use. Default: all.")]
Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler to run on, as tcp://host:8786.")]
Device = Annotated[str, Option(metavar="D", help="auto, cpu or cuda.")]
EncoderName = Annotated[
    str, Option("--encoder", metavar="E", help="A name from `wildear models` or Hugging Face, or a model's path.")
]
MovedEncoder = Annotated[str | None, Option("--encoder", metavar="E", help="The encoder's new place, if it moved.")]
MovedRecordings = Annotated[Path | None, Option(metavar="FOLDER", help="The recordings' new place, if they moved.")]
PoolingName = Annotated[
    str, Option("--pooling", metavar="P", help="layers (their mean and deviation), or last (the paper's mean).")
]
Precision = Annotated[str, Option(metavar="P", help="fast (eight-bit products), or exact (single precision).")]
Slow = Annotated[float | None, Option(metavar="N", help="Slow down N times first, for bats and dolphins.")]
SpeedUp = Annotated[float | None, Option(metavar="N", help="Speed up N times first, for whales and elephants.")]
LabelColumn = Annotated[str | None, Option(metavar="NAME", help="The tables' column of labels.")]
TimeExpansion = Annotated[
    float | None, Option(metavar="FACTOR", help="For slowed-down bat recordings that do not state it.")
]
Sites = Annotated[
    Path | None, Option(metavar="CSV", help="A table with the columns folder and site. Default: the folders.")
]
Timezone = Annotated[
    str | None, Option(metavar="ZONE", help="Local time, as Europe/Lisbon or UTC-3. Default: the recorders' own.")
]
DayStarts = Annotated[str, Option(metavar="HH:MM", help="12:00 keeps a night whole.")]
RecorderTimezone = Annotated[
    str | None, Option(metavar="ZONE", help="What the clocks were set to, for recordings that do not say.")
]
