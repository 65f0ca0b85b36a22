"""Speed, recall and memory of search in a large store of real vectors.

    python benchmarks/search_speed.py SOUNDS WORK [--windows 1000000]

Run it on an idle machine. WORK keeps the store, at four bytes a number, and a rerun with the same encoder reuses it.

Excerpts of the recordings in SOUNDS are changed in speed, equalised, mixed in pairs and given noise. The default
encoder hears each mixture once, and its frames are pooled as usual, but every 0.1 s there start two windows: one
of 0.5 to 1 s and one of 1.1 to 2 s. So a million vectors cost 14 hours of sound where `embed` would take 830.
Neighbouring windows are much alike, as in any store with a short hop, so recall is given both for single windows and
for merged hits, which are ten different sounds.
Queries are embedded in the ordinary way, from mixtures of every tenth recording, none of which is in the store.
"""

import argparse
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from timing import time_command

import wildear
from wildear.cli.output import print_rows
from wildear.cores import available_cores, in_order, single_threaded_blas
from wildear.dsp.mixing import colour_randomly, log_uniform, peak_normalise, scale_to_snr
from wildear.dsp.resampling import change_speed, resample
from wildear.dsp.synthetic_noise import hiss
from wildear.encoding.search import INDEX_FOLDER, SearchIndex
from wildear.encoding.search.hits import best_hits
from wildear.encoding.settings import EncoderRecord, StoreSettings
from wildear.encoding.store import Store, Stored, vectors_of
from wildear.progress import progress
from wildear.recordings.find import find_recordings
from wildear.recordings.reader import open_recording

EXAMPLE = Path(__file__).parents[1] / "examples/birds_10s.wav"
RATE = 16_000
SOURCE_SECONDS, MIXTURE_SECONDS = 60, 5
HOP, FEWEST_HOPS, MOST_HOPS = 0.1, (5, 11), (10, 20)
ROWS_A_FILE, QUERIES, TOP = 2000, 100, 10
HOPS_A_FILE = ROWS_A_FILE // 2 + max(MOST_HOPS)


@cache
def sound_of(path: Path) -> np.ndarray:
    recording = open_recording(path, quiet=True)
    return resample(next(recording.blocks(SOURCE_SECONDS * recording.rate))[:, 0].copy(), recording.rate, RATE)


def mixture(sources: list[Path], random: np.random.Generator) -> np.ndarray:
    frames = MIXTURE_SECONDS * RATE

    def excerpt() -> np.ndarray:
        sound, speed = sound_of(sources[random.integers(len(sources))]), log_uniform(0.6, 1.6, random)
        length = round(frames * speed)
        start = random.integers(max(len(sound) - length, 0) + 1)
        return np.resize(change_speed(sound[start : start + length], speed), frames)

    sound = excerpt()
    sound = colour_randomly(sound + scale_to_snr(excerpt(), sound, random.uniform(0, 25)), RATE, 4, 0, random)
    return peak_normalise(sound + scale_to_snr(hiss(frames, RATE, random), sound, random.uniform(5, 35)))


def pooled_windows(encoder: Any, sources: list[Path], random: np.random.Generator) -> Iterator[dict[str, Any]]:
    size = round(HOP * encoder.frame_rate)
    sums, squares = [np.zeros((1, encoder.frame_width))], [np.zeros((1, encoder.frame_width))]
    while sum(map(len, sums)) <= HOPS_A_FILE:
        hops = encoder.encode(mixture(sources, random)).reshape(-1, size, encoder.frame_width)
        sums.append(hops.sum(axis=1))
        squares.append(np.einsum("ijk,ijk->ik", hops, hops))
    first = np.arange(ROWS_A_FILE) // 2
    last = first + random.integers(FEWEST_HOPS, MOST_HOPS, (ROWS_A_FILE // 2, 2), endpoint=True).ravel()
    totals = (np.concatenate(each).cumsum(axis=0) for each in (sums, squares))
    mean, power = ((total[last] - total[first]) / ((last - first) * size)[:, None] for total in totals)
    vectors = np.hstack([mean, np.sqrt(np.maximum(power - mean**2, 0))], dtype=np.float32)
    for start, end, vector in zip((first * HOP).round(6), (last * HOP).round(6), vectors, strict=True):
        yield {"channel": 1, "start": start, "end": end, "real_start": start, "real_end": end, "vector": vector}


def prepare(sounds: Path, work: Path, windows: int) -> tuple[Path, np.ndarray]:
    """The store's folder, and the queries' vectors."""
    encoder = wildear.load_encoder()
    paths = [each.path for each in find_recordings(sounds)]
    held_out, sources = paths[::10], [path for number, path in enumerate(paths) if number % 10]
    record = asdict(EncoderRecord.of(encoder))
    settings = StoreSettings(**record, width=encoder.width, window=2.0, hop=HOP, speed=1.0, denoise=False)
    store = Store(work / f"{encoder.fingerprint}-{windows}", settings).with_roots([])

    def write(number: int) -> None:
        name, seconds = f"{number:05}.wav", HOPS_A_FILE * HOP
        if not store.file_of(name).exists():
            rows = pooled_windows(encoder, sources, np.random.default_rng([0, number]))
            stored = Stored(name, name, name, name, RATE, 1, seconds, 1.0, None)
            store.write(stored, (row | {"path": name} for row in rows))

    files = range(-(-windows // ROWS_A_FILE))
    with single_threaded_blas(), progress("Embedding", len(files)) as advance:
        for _ in in_order(write, files, available_cores()):
            advance(1)
    random = np.random.default_rng(1)
    clips = (mixture(held_out, random)[: round(random.uniform(0.5, 3) * RATE)] for _ in range(QUERIES))
    return store.folder, np.stack([encoder.vector(clip) for clip in clips])


def timed(work: Callable[[], Any]) -> tuple[Any, float, float]:
    """The result, and the seconds that it took on the clock and on the processor."""
    wall, cpu = time.perf_counter(), time.process_time()
    return work(), time.perf_counter() - wall, time.process_time() - cpu


def alone(function: Callable[..., Any], *arguments: Any) -> tuple[Any, int]:
    """The result from a fresh process, and its peak resident megabytes."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(watched, function, *arguments).result()


def watched(function: Callable[..., Any], *arguments: Any) -> tuple[Any, int]:
    sizes, process = [0], psutil.Process()

    def watch() -> None:
        while True:
            sizes.append(process.memory_info().rss)
            time.sleep(0.02)

    threading.Thread(target=watch, daemon=True).start()
    return function(*arguments), max(sizes) >> 20


def build(folder: Path) -> tuple[float, float]:
    shutil.rmtree(folder / INDEX_FOLDER, ignore_errors=True)
    return timed(lambda: SearchIndex.open(Store.open(folder)))[1:]


def ask(folder: Path, queries: np.ndarray) -> tuple[tuple[float, float], dict[bool, list[Any]]]:
    index, *opening = timed(lambda: SearchIndex.open(Store.open(folder)))
    index.nearest(queries[0])
    answers = {
        merge: [timed(lambda each=each, merge=merge: index.nearest(each, top=TOP, merge=merge)) for each in queries]
        for merge in (True, False)
    }
    return (opening[0], opening[1]), answers


def exact_scores(index: SearchIndex, queries: np.ndarray) -> np.ndarray:
    """`(rows, queries)`, from the Parquet files themselves."""
    points = index.metric.apply(queries).T
    return np.concatenate(
        [index.metric.apply(vectors_of(index.store.read(each))) @ points for each in index.recordings]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sounds", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--windows", type=int, default=1_000_000)
    options = parser.parse_args()
    (folder, queries), _ = alone(prepare, options.sounds, options.work, options.windows)

    (seconds, cpu), peak = alone(build, folder)
    rows = [{"step": "first opening", "ms": round(seconds * 1000), "cpu_ms": round(cpu * 1000), "peak_mb": peak}]
    ((seconds, cpu), answers), peak = alone(ask, folder, queries)
    rows.append({"step": "later opening", "ms": round(seconds * 1000), "cpu_ms": round(cpu * 1000)})

    index = SearchIndex.open(Store.open(folder))
    scores = exact_scores(index, queries)
    for merge, results in answers.items():
        hits, seconds, cpu = zip(*results, strict=True)
        shares = []
        for found, column in zip(hits, scores.T, strict=True):
            true = best_hits(index.rows, np.arange(len(index)), column, top=TOP, merge=merge)
            shares.append(len({hit.row for hit in found} & {hit.row for hit in true}) / TOP)
        rows.append(
            {
                "step": "search, merged" if merge else "search, single windows",
                "ms": round(float(np.median(seconds)) * 1000, 1),
                "cpu_ms": round(float(np.median(cpu)) * 1000, 1),
                "peak_mb": peak,
                "p95_ms": round(float(np.quantile(seconds, 0.95)) * 1000, 1),
                "recall_at_10": np.mean(shares),
            }
        )
    seconds, megabytes = time_command("search", folder, EXAMPLE, "--start", 1, "--end", 3)
    rows.append({"step": "whole command", "ms": round(seconds * 1000), "peak_mb": round(megabytes)})
    print(f"{len(index)} windows of {index.store.settings.width} numbers, {QUERIES} queries")
    print_rows(rows)


if __name__ == "__main__":
    main()
