"""What denoising does to measurements of calls, and whether it makes calls out of noise."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import pandas as pd

from wildear.benchmarks.conditions import Conditions, Row, estimates, gather
from wildear.benchmarks.mixtures import FIXED_SNRS, Mixture, mix
from wildear.benchmarks.probes import PROBES, TAKES
from wildear.dsp.measurements import CallLike, Measures, Spectrogram, call_like_sounds, measure, select_calls
from wildear.dsp.metrics import decibels, energy
from wildear.dsp.types import Floats

SNRS = (*FIXED_SNRS, 20)  # where noise hardly hinders measuring, a denoiser can only do harm
MEASURES = ("duration", "low", "high", "peak")
WINDOW, ANY_ANIMAL = 0.016, CallLike(0.05, 100)  # for the benchmark's own sounds
CALLS_A_FILE = 5  # so that one long song does not outvote the other animals


@dataclass(frozen=True)
class Case:
    """A clean sound and a noise as long."""

    group: str
    name: str
    rate: int
    window: float
    like: CallLike
    calls: int
    load: Callable[[], tuple[Floats, ...]]

    def spectrogram(self, samples: Floats) -> Spectrogram:
        return Spectrogram.of(samples, self.rate, self.window)


def find_cases(mixtures: Sequence[Mixture]) -> list[Case]:
    """The pairs of one set, which is the large one only if there is no other, and the synthetic probes."""
    chosen = next((each.set for each in mixtures if each.set != "large"), "large")
    return [
        Case(f"benchmark-{each.rate / 1000:g}k", each.filename, each.rate, WINDOW, ANY_ANIMAL, CALLS_A_FILE, each.load)
        for each in mixtures
        if each.set == chosen
    ] + [
        Case(probe.name, str(take), probe.rate, probe.window, probe.like, probe.calls, partial(probe.make, take))
        for probe in PROBES
        for take in range(TAKES)
    ]


def measurement_errors(
    cases: Sequence[Case], conditions: Conditions, *, threshold_db: float, workers: int | None
) -> pd.DataFrame:
    """The signed median (`_bias`) and the median absolute (`_error`) difference from the clean call's measures."""

    def errors(case: Case) -> list[Row]:
        clean, noise, *_ = case.load()
        reference = case.spectrogram(clean)
        boxes = select_calls(reference, most=case.calls, threshold_db=threshold_db)
        truths = [measure(reference, box, threshold_db=threshold_db) for box in boxes]
        rows = []
        for snr in SNRS:
            noisy, gain = mix(clean, noise, snr)
            for maker, estimate in estimates(conditions, noisy, case.rate):
                spectrogram = case.spectrogram(estimate)
                for number, (box, truth) in enumerate(zip(boxes, truths, strict=True)):
                    found = measure(spectrogram, box, threshold_db=threshold_db)
                    lost = found.level_db < truth.level_db + decibels(gain**2) - threshold_db
                    place = {"sounds": case.group, "snr": snr, "call": f"{case.name}/{number}"}
                    rows.append(place | maker | _differences(None if lost else found, truth))
        return rows

    keys = ["sounds", "snr", "model"]
    calls = gather("Measuring", errors, cases, workers).drop(columns="seed")
    groups = calls.groupby([*keys, "call"], sort=False).mean().groupby(keys, sort=False)
    table = groups.median().drop(columns="lost")
    table.insert(0, "lost", groups["lost"].sum())
    table.insert(0, "calls", groups.size())
    return table.reset_index()


def _differences(found: Measures | None, truth: Measures) -> Row:
    """A call that was lost has no frequencies, and is short by its whole duration."""
    row: Row = {"lost": float(found is None)}
    for name in MEASURES:
        value = getattr(found, name) if found else 0.0 if name == "duration" else math.nan
        row |= {f"{name}_bias": value - getattr(truth, name), f"{name}_error": abs(value - getattr(truth, name))}
    return row


def sounds_from_noise(cases: Sequence[Case], conditions: Conditions, *, workers: int | None) -> pd.DataFrame:
    """Call-like sounds in noise alone: before denoising, after, and those after that overlap none before."""

    def count(case: Case) -> list[Row]:
        _, noise, *_ = case.load()
        power = energy(noise) / len(noise)
        before = call_like_sounds(case.spectrogram(noise), case.like, reference_power=power)
        rows = []
        for maker, estimate in estimates(conditions, noise, case.rate):
            after = call_like_sounds(case.spectrogram(estimate), case.like, reference_power=power)
            new = sum(not any(start < old[1] and old[0] < end for old in before) for start, end in after)
            counts = {"seconds": len(noise) / case.rate, "before": len(before), "after": len(after), "new": new}
            rows.append({"sounds": case.group} | maker | counts)
        return rows

    totals = gather("Denoising noise", count, cases, workers).groupby(["sounds", "model", "seed"], sort=False).sum()
    return totals.groupby(["sounds", "model"], sort=False).mean().reset_index()
