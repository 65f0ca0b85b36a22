"""Time `wildear summarize` on a made-up season of results.

    python benchmarks/summarize_speed.py WORK [--recordings 50000]

WORK keeps the results, and a rerun reuses them. Each ten-minute recording has 20 detections among ten classes, and
three scores a class from below the threshold. A site has 500 recordings, one every four hours.
"""

import argparse
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
from timing import time_command

from wildear.recognition.detection.found import ROW, TOP_SCORES, Findings
from wildear.recognition.detection.record import Analysed, Timed, write_record
from wildear.recognition.detection.results import Detections, RunSettings

CLASSES = [f"species {number}" for number in range(10)]
DETECTIONS, AT_A_SITE, SECONDS = 20, 500, 600


def make_results(folder: Path, recordings: int) -> None:
    thresholds, random = dict.fromkeys(CLASSES, 0.5), np.random.default_rng(0)
    settings = RunSettings(
        model="", fingerprint="", classes=CLASSES, thresholds=thresholds, method="frames", window=3, hop=1
    )
    results = Detections(folder, settings)
    for number in range(recordings):
        start = datetime(2024, 3, 1, 2, 55, tzinfo=UTC) + timedelta(hours=4 * (number % AT_A_SITE))
        path = f"site {number // AT_A_SITE}/{start:%Y%m%d_%H%M%S}.WAV"
        rows = np.zeros(DETECTIONS + TOP_SCORES * len(CLASSES), ROW)
        rows["start"] = random.uniform(0, SECONDS - 1, len(rows))
        rows["end"], rows["number"] = rows["start"] + 1, random.integers(len(CLASSES), size=len(rows))
        rows["score"] = random.uniform(0, 0.5, len(rows)) + 0.5 * (np.arange(len(rows)) < DETECTIONS)
        found, below = rows[:DETECTIONS], rows[DETECTIONS:]
        recording = Analysed(
            path=path,
            origin=f"/survey/{path}",
            digest=str(number),
            settings=settings.key,
            began=start.isoformat(),
            analysed=SECONDS,
            spanned=SECONDS,
            levels_db=[-45.0],
            detections=DETECTIONS,
        )
        write_record(results.file_of(path), recording, Timed(Findings(found, below), found["start"], below["start"]))
    results.save()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("--recordings", type=int, default=50_000)
    options = parser.parse_args()
    folder = options.work / str(options.recordings)
    if not Detections.is_at(folder):
        make_results(folder, options.recordings)
    arguments = ["--timezone", "Europe/Lisbon", "--day-starts", "12:00", "-o", str(options.work / "nights.csv")]
    seconds, megabytes = time_command("summarize", folder, *arguments)
    size = f"{DETECTIONS * options.recordings:,} detections from {options.recordings:,} recordings"
    print(f"{size}: {seconds:.1f} s, {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
