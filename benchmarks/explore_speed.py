"""How long the page of `wildear explore` keeps a user waiting, measured in Chromium.

    python benchmarks/explore_speed.py SOUNDS WORK [--windows 100000] [--hours 5]

Run it on an idle machine. The store is that of `search_speed.py`, whose windows have no files, plus one real 48 kHz
WAV recording of `--hours`, with a window every minute. WORK keeps both (about 3 GB), and a rerun reuses them.

Opening is timed from starting the command, with the browser already running: until the page lists windows and takes
keys, and until its map is drawn too. The first time, the search index and the map have to be made. A click is timed
inside the page until the new spectrogram is decoded, each at a place that was not shown before. Training is timed
from the key to the new queue, on 200 labels, of which half are the neighbours of one window.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil
import soundfile
from playwright.sync_api import Browser, Page, sync_playwright
from search_speed import EXAMPLE, alone, prepare

import wildear
from wildear.cli.output import print_rows
from wildear.dsp.resampling import resample
from wildear.encoding.search import INDEX_FOLDER
from wildear.encoding.spans import embed_span
from wildear.encoding.store import VECTORS_FOLDER, Store, Stored
from wildear.recognition.verdicts import VERDICTS_FILE
from wildear.recordings.identity import content_digest
from wildear.recordings.reader import open_recording
from wildear.workflows.explore.layout import MAP_FILE
from wildear.workflows.explore.opening import open_session

RATE, LONG = 48_000, "long.wav"
LABELS, CLICKS, ROUNDS = 200, 20, 5
CLICK = """async (position) => {
  const picture = document.getElementById("picture");
  const began = performance.now();
  const loaded = new Promise((resolve) => picture.addEventListener("load", resolve, { once: true }));
  document.querySelectorAll(".tile")[position].click();
  await loaded;
  await picture.decode();
  return (performance.now() - began) / 1000;
}"""
TRAIN = """async () => {
  const button = document.getElementById("train");
  const began = performance.now();
  button.click();
  await new Promise((resolve) => {
    new MutationObserver(() => button.disabled || resolve()).observe(button, { attributes: true });
  });
  return (performance.now() - began) / 1000;
}"""


def with_long_recording(large: Path, work: Path, hours: float) -> Path:
    """A store of its own, so that the search benchmark's stays as it is."""
    store = Store(work / f"explore-{large.name}-{hours:g}h", Store.open(large).settings)
    if store.file_of(LONG).exists():
        return store.folder
    path = store.folder / "recordings" / LONG
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copytree(large / VECTORS_FOLDER, store.folder / VECTORS_FOLDER, copy_function=os.link, dirs_exist_ok=True)
    example = open_recording(EXAMPLE)
    minute = np.resize(resample(example.read()[:, 0], example.rate, RATE) * 2**14, 60 * RATE).astype(np.int16)
    with soundfile.SoundFile(path, "w", RATE, 1, "PCM_16") as file:
        for _ in range(round(60 * hours)):
            file.write(minute)
    recording, encoder = open_recording(path), wildear.load_encoder()
    rows = (
        {"path": LONG, "channel": 1, "start": at, "end": at + 2, "real_start": at, "real_end": at + 2}
        | {"vector": embed_span(encoder, recording, at, at + 2)[0]}
        for at in np.arange(1, recording.duration - 2, 60.01)
    )
    stored = Stored(LONG, str(path), LONG, content_digest(path), RATE, 1, recording.duration, 1.0, None)
    store.with_roots([path.parent]).write(stored, rows)
    return store.folder


@contextmanager
def opened(browser: Browser, folder: Path, name: str, rows: list[dict[str, object]]) -> Iterator[Page]:
    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        context.set_default_timeout(600_000)
        page, began = context.new_page(), time.perf_counter()
        command = [sys.executable, "-m", "wildear", "explore", folder, "--no-browser", "--port", "0"]
        with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
            try:
                page.goto(server.stdout.readline().strip())
                for step, ready in (("usable", ".tile"), ("with its map", "#map-message[hidden]")):
                    page.wait_for_function("(ready) => document.querySelector(ready)", arg=ready, polling=20)
                    seconds, cpu = time.perf_counter() - began, sum(server.cpu_times()[:2])
                    rows.append(
                        {"step": f"{name}: {step}", "ms": round(seconds * 1e3), "server_cpu_ms": round(cpu * 1e3)}
                    )
                page.server = server
                yield page
            finally:
                with suppress(psutil.NoSuchProcess):
                    server.kill()


def timed(page: Page, step: str, script: str, arguments: Iterator[object]) -> dict[str, object]:
    seconds, cpu = [], []
    for argument in arguments:
        before = sum(page.server.cpu_times()[:2])
        seconds.append(page.evaluate(script, argument))
        cpu.append(sum(page.server.cpu_times()[:2]) - before)
        page.wait_for_timeout(300)
    figures = {"ms": np.median(seconds), "server_cpu_ms": np.mean(cpu), "slowest_ms": max(seconds)}
    return {"step": step} | {name: round(value * 1e3) for name, value in figures.items()}


def relabelled(folder: Path) -> Iterator[None]:
    """Other labels for each round, so that nothing is remembered."""
    session, random = open_session(folder), np.random.default_rng(0)
    for _ in range(ROUNDS):
        (folder / VERDICTS_FILE).unlink(missing_ok=True)
        first, *others = random.choice(len(session.index), 1 + LABELS // 2, replace=False).tolist()
        alike = [hit.row for hit in session.index.nearest(session.index.vectors([first])[0], top=LABELS // 2)]
        for said, rows in (("no", others), ("yes", alike)):
            session.notebook.answer(list(map(session.catalogue.spot, rows)), said, "call")
        yield


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sounds", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--windows", type=int, default=100_000)
    parser.add_argument("--hours", type=float, default=5)
    options = parser.parse_args()
    (large, _), _ = alone(prepare, options.sounds, options.work, options.windows)
    folder = with_long_recording(large, options.work, options.hours)
    shutil.rmtree(folder / INDEX_FOLDER, ignore_errors=True)
    for name in (MAP_FILE, VERDICTS_FILE):
        (folder / name).unlink(missing_ok=True)

    rows: list[dict[str, object]] = []
    flags = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        with opened(browser, folder, "first time", rows):
            pass
        with opened(browser, folder, "afterwards", rows) as page:
            session = open_session(folder)
            long = np.flatnonzero(session.index.rows["recording"] == len(session.index.recordings) - 1).tolist()
            page.evaluate("async (rows) => (await import('/queue.js')).openSelection(rows)", long)
            page.wait_for_selector("#picture")
            page.wait_for_timeout(1000)
            positions = range(2, min(len(long), 2 + 2 * CLICKS), 2)  # the page fetches the next clip ahead
            rows.append(timed(page, "click to spectrogram", CLICK, iter(positions)))

            def rounds() -> Iterator[None]:
                for _ in relabelled(folder):
                    page.evaluate("async () => (await import('/state.js')).refresh()")
                    yield

            rows.append(timed(page, "train and rank", TRAIN, rounds()))
    print(f"{len(session.index)} windows of {session.index.store.settings.width} numbers")
    print_rows(rows)


if __name__ == "__main__":
    main()
