"""CPU seconds to write and read a large table, and to read the labels of a folder of many recordings."""

import argparse
import tempfile
import time
import wave
from collections.abc import Callable
from pathlib import Path

from wildear.annotations import Event, events_beside, read_events, write_events_csv, write_raven
from wildear.recognition.labels import read_labels


def measure(name: str, job: Callable[[], object]) -> None:
    began = time.process_time()
    job()
    print(f"{name}: {time.process_time() - began:.2f} s")


def main(rows: int, count: int, folder: Path) -> None:
    events = [Event(row / 3, row / 3 + 0.25, f"species {row % 500}", 0, 300, 4000, score=0.5) for row in range(rows)]
    measure(f"write Raven, {rows:,} rows", lambda: write_raven(folder / "a.txt", events, rate=48000, scores=True))
    measure(f"read Raven, {rows:,} rows", lambda: read_events(folder / "a.txt"))
    measure(f"write CSV, {rows:,} rows", lambda: write_events_csv(folder / "a.csv", events, scores=True))
    measure(f"read CSV, {rows:,} rows", lambda: read_events(folder / "a.csv"))

    recordings = [folder / "survey" / f"{number}.wav" for number in range(count)]
    for path in recordings:
        write_raven(path.with_suffix(".Table.1.selections.txt"), events[:3], rate=48000)
        with wave.open(str(path), "wb") as file:
            file.setparams((1, 2, 1000, 0, "NONE", ""))
            file.writeframes(bytes(2000))
    measure(f"events_beside, {count:,} recordings", lambda: events_beside(recordings))
    measure(f"read_labels, {count:,} recordings", lambda: read_labels(folder / "survey"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--recordings", type=int, default=10_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(options.rows, options.recordings, Path(scratch))
