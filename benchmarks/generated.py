"""Made-up input for `everything.py`: sweeps in noise, a kind of sweep to a class. Each function fills a folder."""

import io
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

import av
import numpy as np
import soundfile

from wildear.annotations import Event, write_events_csv, write_raven
from wildear.recognition.detection.found import ROW, TOP_SCORES, Findings
from wildear.recognition.detection.record import Analysed, Timed, write_record
from wildear.recognition.detection.results import Detections, RunSettings

RATE = 16_000
BEGAN = datetime(2024, 3, 1, 2, 55, tzinfo=UTC)
NAME = f"{BEGAN:%Y%m%d_%H%M%S}"
TABLE = ".Table.1.selections.txt"
CLASSES, CLIP_SECONDS = 10, 0.3
CALL_SECONDS, STRETCH_SECONDS, SECONDS_A_CALL = 0.2, 60, 3


def label(kind: int) -> str:
    return f"species {kind}"


def sound(seconds: float, rate: int, calls: list[tuple[float, int]], seed: int) -> np.ndarray:
    """16-bit noise, with a call of each `(start, kind)`. Five hundred kinds differ in where they start and end."""
    random = np.random.default_rng(seed)
    samples = 300 * random.standard_normal(round(seconds * rate), np.float32)
    times = np.arange(round(CALL_SECONDS * rate)) / rate
    for start, kind in calls:
        first, last = (1000 + 200 * np.array([7 * kind % 25, kind // 25])) * random.uniform(0.98, 1.02)
        sweep = np.sin(2 * np.pi * (first + (last - first) * times / (2 * CALL_SECONDS)) * times)
        samples[round(start * rate) :][: len(times)] += random.uniform(1000, 6000) * np.hanning(len(times)) * sweep
    return samples.astype(np.int16)


def clips(folder: Path, count: int, *, classes: int = CLASSES, seed: int = 0) -> None:
    """A folder a class, and a clip every ten minutes."""
    for number in range(count):
        kind = number % classes
        path = folder / label(kind) / f"{BEGAN + timedelta(minutes=10 * number):%Y%m%d_%H%M%S}.wav"
        path.parent.mkdir(exist_ok=True)
        samples = sound(CLIP_SECONDS, RATE, [(0.05, kind)], seed + number)
        soundfile.write(buffer := io.BytesIO(), samples, RATE, format="WAV")
        path.write_bytes(buffer.getvalue())  # by itself, soundfile waits for the disk after each


def classes(folder: Path, count: int) -> None:
    clips(folder, 4 * max(count, 2), classes=max(count, 2))


def annotated(folder: Path, count: int) -> None:
    """Recordings of ten seconds with a table beside each."""
    calls = [(1.0 + SECONDS_A_CALL * kind, kind) for kind in range(3)]
    for number in range(count):
        soundfile.write(folder / f"{number}.wav", sound(10, RATE, calls, seed=10**6 + number), RATE)
        write_raven(folder / f"{number}{TABLE}", [Event(at, at + CALL_SECONDS, label(k)) for at, k in calls], rate=RATE)


def stretches(seconds: float, rate: int, channels: int) -> Iterator[np.ndarray]:
    """One minute over and over, turned so that no two windows are the same."""
    calls = [(start, start % CLASSES) for start in range(0, STRETCH_SECONDS, SECONDS_A_CALL)]
    minute = np.stack([sound(STRETCH_SECONDS, rate, calls, seed) for seed in range(channels)], axis=1)
    for number, start in enumerate(range(0, round(seconds * rate), len(minute))):
        yield np.roll(minute, 997 * number, axis=0)[: round(seconds * rate) - start]


def recording(folder: Path, seconds: float, *, rate: int = RATE, channels: int = 1, suffix: str = ".wav") -> None:
    with soundfile.SoundFile(folder / f"{NAME}{suffix}", "w", rate, channels, "PCM_16") as file:
        for stretch in stretches(seconds, rate, channels):
            file.write(stretch)


def mp3(folder: Path, seconds: float, *, rate: int) -> None:
    """Encoding is slow, so the packets of the first minute are repeated."""
    encoder = av.CodecContext.create("libmp3lame", "w")
    encoder.sample_rate, encoder.layout, encoder.format, encoder.bit_rate = rate, "mono", "s16p", 128_000
    frame = av.AudioFrame.from_ndarray(next(stretches(seconds, rate, 1)).T, format="s16p", layout="mono")
    frame.sample_rate = rate
    packets = [bytes(packet) for packet in (*encoder.encode(frame), *encoder.encode(None))]
    with (folder / f"{NAME}.mp3").open("wb") as file:
        file.writelines(packets[index % len(packets)] for index in range(round(seconds * rate / encoder.frame_size)))


def table(folder: Path, rows: int) -> None:
    """A Raven table beside its recording, and the same rows as CSV."""
    recording(folder, rows / 10 + 1)
    events = [Event(row / 10, row / 10 + 0.08, label(row % 500), 0, 300, 4000, score=0.5) for row in range(rows)]
    write_raven(folder / f"{NAME}{TABLE}", events, rate=RATE, scores=True)
    write_events_csv(folder / ".aside/table.csv", events, scores=True)


def tables(folder: Path, count: int) -> None:
    """Many small recordings, each with a table of three rows."""
    soundfile.write(audio := io.BytesIO(), np.zeros(1000), 1000, format="WAV")
    write_raven(first := folder / f"0{TABLE}", [Event(k / 4, (k + 1) / 4, label(k)) for k in range(3)], rate=1000)
    text = first.read_bytes()
    for number in range(count):
        (folder / f"{number}.wav").write_bytes(audio.getvalue())
        (folder / f"{number}{TABLE}").write_bytes(text)


def season(folder: Path, detections: int) -> None:
    """What `detect` leaves of ten-minute recordings with 20 detections each: 500 at a site, one every four hours."""
    found, at_a_site, seconds = 20, 500, 600
    names, random = [label(kind) for kind in range(CLASSES)], np.random.default_rng(0)
    thresholds = dict.fromkeys(names, 0.5)
    settings = RunSettings(
        model="", fingerprint="", classes=names, thresholds=thresholds, method="frames", window=3, hop=1
    )
    results = Detections(folder, settings)
    for number in range(max(detections // found, 1)):
        start = BEGAN + timedelta(hours=4 * (number % at_a_site))
        path = f"site {number // at_a_site}/{start:%Y%m%d_%H%M%S}.WAV"
        rows = np.zeros(found + TOP_SCORES * CLASSES, ROW)
        rows["start"] = random.uniform(0, seconds - 1, len(rows))
        rows["end"], rows["number"] = rows["start"] + 1, random.integers(CLASSES, size=len(rows))
        rows["score"] = random.uniform(0, 0.5, len(rows)) + 0.5 * (np.arange(len(rows)) < found)
        above, below = rows[:found], rows[found:]
        analysed = Analysed(
            path=path,
            origin=f"/survey/{path}",
            digest=str(number),
            settings=settings.key,
            began=start.isoformat(),
            analysed=seconds,
            spanned=seconds,
            levels_db=[-45.0],
            detections=found,
        )
        write_record(results.file_of(path), analysed, Timed(Findings(above, below), above["start"], below["start"]))
    results.save()
