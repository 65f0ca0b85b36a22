"""Which results a report shows, and the page itself."""

import io
import statistics
import warnings
from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from wildear.errors import WildearError, WildearWarning, warn
from wildear.files import write_text
from wildear.progress import progress
from wildear.recordings.reader import open_recording
from wildear.version import __version__
from wildear.workflows.report import excerpt, figure
from wildear.workflows.report.listening import encode_for_players, playing_speed
from wildear.workflows.report.pages import check_page, template

REPORT_FILE = "report.html"
MOST_SHOWN = 10
MOST_FAILURES = 200
LARGEST_REDUCTION_DB = 60  # beyond it the figure tells only how the output was rounded


def check_report(folder: Path, *, overwrite: bool) -> None:
    check_page(folder / REPORT_FILE, overwrite=overwrite)


def write_report(
    folder: Path, results: Sequence[tuple[str, Path, Path]], *, problems: Sequence[str], settings: str, noun: str
) -> None:
    """Write the page from `(name, before, after)` files, whenever they were made. `noun` is what to call one."""
    chosen = [results[index] for index in np.linspace(0, len(results) - 1, min(len(results), MOST_SHOWN), dtype=int)]
    cards = []
    with progress("Drawing the report", len(chosen)) as advance:
        for name, before, after in chosen:
            try:
                cards.append(_card(name, before, after))
            except WildearError as error:
                warn(f"The report cannot show {name}. {error}")
                cards.append({"name": name, "problem": str(error), "reduction": None})
            advance(1)
    reductions = [card["reduction"] for card in cards if card["reduction"] is not None]
    page = template(__package__, REPORT_FILE, clock=_clock).render(
        version=__version__,
        settings=settings,
        noun=noun,
        denoised=len(results),
        failed=len(problems),
        problems=problems[:MOST_FAILURES],
        cards=cards,
        median_reduction=statistics.median(reductions) if reductions else None,
        largest_reduction=LARGEST_REDUCTION_DB,
        excerpt=excerpt,
        figure=figure,
    )
    write_text(folder / REPORT_FILE, page)


def _card(name: str, before: Path, after: Path) -> dict[str, Any]:
    with warnings.catch_warnings(action="ignore", category=WildearWarning):  # damage was reported when denoising
        recording = open_recording(before)
        shown = excerpt.busiest_excerpt(recording, open_recording(after))
    picture = io.BytesIO()
    drawing = figure.plot_denoising(shown.before, shown.after, shown.rate, start=shown.start)
    drawing.savefig(picture, format="webp", pil_kwargs={"quality": 85})
    sounds = encode_for_players([shown.before, shown.after, shown.before - shown.after], shown.rate)
    return {
        "name": name,
        "recording": recording,
        "start": shown.start,
        "end": shown.end,
        "is_whole": len(shown.before) == recording.frames,
        "channel": shown.channel + 1,
        "speed": playing_speed(shown.rate),
        "reduction": shown.noise_reduction(),
        "picture": b64encode(picture.getvalue()).decode(),
        "sounds": [b64encode(sound).decode() for sound in sounds],
    }


def _clock(seconds: float) -> str:
    if seconds < 60:
        return f"{round(seconds, 2):g} s"
    minutes, whole = divmod(round(seconds), 60)
    return f"{minutes // 60} h {minutes % 60} min {whole} s".removeprefix("0 h ").removesuffix(" 0 s")
