"""What `everything.py` times, and on what."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import generated

# A command and its twin. {input} is the case's input, {out} the job's output, and a job's name that job's output.
JOBS = {
    "help": ("--help", ""),
    "models": ("models", "wildear.list_models()"),
    "info": ("info {input}", "wildear.info([{input}])"),
    "denoise": ("denoise {input} -o {out}", "wildear.denoise_files({input}, {out})"),
    "denoise-again": ("denoise {input} -o {denoise}", "wildear.denoise_files({input}, {denoise})"),
    "report": ("denoise {input} -o {out} --report", "wildear.denoise_files({input}, {out}, report=True)"),
    "embed": ("embed {input} -o {out}", "wildear.embed({input}, {out})"),
    "embed-again": ("embed {input} -o {embed}", "wildear.embed({input}, {embed})"),
    "embed-calls": (
        "embed {input} -o {out} --selections --encoder mfcc",
        "wildear.embed({input}, {out}, selections=True, encoder='mfcc')",
    ),
    "train": ("train {input} -o {out}", "wildear.train({input}, {out})"),
    "classify": (
        "classify {classifier} {input} -o {out}.csv",
        "wildear.classify({classifier}, {input}, {out} + '.csv')",
    ),
    "classify-own": ("classify {train} {input} -o {out}.csv", "wildear.classify({train}, {input}, {out} + '.csv')"),
    "detect": ("detect {detector} {input} -o {out}", "wildear.detect({detector}, {input}, {out})"),
    "detect-own": ("detect {train} {minute} -o {out}", "wildear.detect({train}, {minute}, {out})"),
    "evaluate": (
        "evaluate {classifier} {input} -o {out}.html",
        "wildear.evaluate({classifier}, {input}, {out} + '.html')",
    ),
    "evaluate-own": (
        "evaluate {train} {unheard} -o {out}.html",
        "wildear.evaluate({train}, {unheard}, {out} + '.html')",
    ),
    "search": ("search {embed} {query}", "wildear.search({embed}, {query})"),
    "map": ("explore {embed} --png {out}.png", "wildear.plot_map({embed}).savefig({out} + '.png')"),
    "summarize": ("summarize {detect} -o {out}.csv", "wildear.summarize({detect}, {out} + '.csv')"),
    "summarize-nights": (
        "summarize {input} -o {out}.csv --timezone Europe/Lisbon --day-starts 12:00",
        "wildear.summarize({input}, {out} + '.csv', timezone='Europe/Lisbon', day_starts='12:00')",
    ),
    "read-raven": (
        "",
        f"from wildear.annotations import *; read_events({{input}} + '/{generated.NAME}{generated.TABLE}')",
    ),
    "csv-to-raven": (
        "",
        "from wildear.annotations import *; from pathlib import Path\n"
        "write_raven(Path({out}), read_events({input} + '/.aside/table.csv'), rate=16000, scores=True)",
    ),
    "read-labels": ("", "from wildear.recognition.labels import read_labels; read_labels({input})"),
}

MOST_SECONDS = {("start", "help"): 0.3, ("start", "denoise"): 1.0}


@dataclass(frozen=True)
class Case:
    name: str
    title: str
    """With a place for the size."""
    fill: Callable[[Path, int], None]
    size: int
    jobs: str
    is_large: bool = True


def sound(**options: object) -> Callable[[Path, int], None]:
    return partial(generated.recording, **options)


# What jobs need besides their input. Models are trained in each run, since they go stale with the encoder.
MODELS = [
    Case("classifier", "{} clips", partial(generated.clips, seed=10**7), 60, "train evaluate-own map", is_large=False),
    Case("detector", "{} annotated recordings", generated.annotated, 6, "train", is_large=False),
]
SAMPLES = {
    "query": Case("query", "", partial(generated.clips, seed=2 * 10**7), 1, ""),
    "unheard": Case("unheard", "", partial(generated.clips, seed=3 * 10**7), 50, ""),
    "minute": Case("minute", "", sound(), 60, ""),
}
MORE_ON_CLIPS = "evaluate map denoise-again embed-again"


def cases(*, quick: bool) -> list[Case]:
    """`quick` leaves out some jobs, and shortens the recordings that only try a format."""

    def jobs(always: str, otherwise: str) -> str:
        return always if quick else f"{always} {otherwise}"

    part, each = 4 if quick else 1, jobs("denoise embed", "detect classify info")
    survey = "info denoise embed search detect summarize"
    return [
        Case("start", "one clip of {} s", sound(), 10, jobs("help models denoise", "report"), is_large=False),
        Case("clip", "one clip of {} s", sound(), 1, f"{survey} classify", is_large=False),
        *MODELS,
        Case("long", "{:,} s at 16 kHz", sound(), 36_000, jobs(survey, "map classify")),
        Case("clips", "{:,} clips of 0.3 s", generated.clips, 10_000, jobs(f"{survey} classify train", MORE_ON_CLIPS)),
        Case("classes", "{:,} classes", generated.classes, 500, jobs("train evaluate-own", "classify-own detect-own")),
        Case("table", "{:,} rows", generated.table, 100_000, jobs("read-raven", "csv-to-raven embed-calls")),
        Case("season", "{:,} detections", generated.season, 100_000 if quick else 1_000_000, "summarize-nights"),
        Case("ultrasound", "{:,} s at 384 kHz", sound(rate=384_000), 600 // part, each),
        Case("channels", "{:,} s of 8 channels", sound(rate=48_000, channels=8), 600 // part, each),
        Case("mp3", "{:,} s of MP3", partial(generated.mp3, rate=44_100), 3600 // part, each),
        Case("flac", "{:,} s of FLAC", sound(rate=44_100, suffix=".flac"), 3600 // part, each),
        Case("tables", "{:,} tables", generated.tables, 10_000, jobs("", "read-labels")),
    ]
