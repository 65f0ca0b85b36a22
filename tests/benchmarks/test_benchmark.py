import json
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from wildear.benchmarks import bias
from wildear.benchmarks.bias import find_cases, measurement_errors, sounds_from_noise
from wildear.benchmarks.conditions import Untouched
from wildear.benchmarks.probes import PROBES
from wildear.benchmarks.scores import describe, summarise_scores
from wildear.cli import app
from wildear.dsp.measurements import Spectrogram, measure, select_calls
from wildear.errors import WildearError
from wildear.workflows.benchmark import benchmark_denoise


@dataclass
class Applying:
    function: object
    name: str = "made-up"

    def stream(self, audio, *, threads):
        yield self.function(audio.samples[:, 0])[:, None].astype(np.float32)


def low_pass(share):
    """Keeps the calls at 1 kHz, and `share` of the white noise."""
    return Applying(lambda x: np.fft.irfft(np.fft.rfft(x)[: int(share * len(x) / 2)], len(x)))


def test_known_gains_come_out_by_set_and_scene_with_paired_differences(sources):
    models = {"half": low_pass(1 / 2), "seeds": [low_pass(1 / 2), low_pass(1 / 4)]}
    result = benchmark_denoise(sources, models, sets=["0", "small"], against="half", workers=3)
    table = result.scores.set_index(["set", "scene", "model"]).sort_index()
    assert table.loc[("0", "all"), "si_sdr"].tolist() == pytest.approx([3, 0, 4.5], abs=0.15)
    assert table.loc[("small", "land"), "si_sdri"].tolist() == pytest.approx([3, 0, 4.5], abs=0.15)
    seeds = table.loc["small", "all", "seeds"]
    assert (seeds["files"], seeds["seeds"]) == (4, 2)
    assert 1.4 < seeds["difference_low"] <= seeds["difference"] <= seeds["difference_high"] < 1.6
    assert seeds["si_sdr_high"] - seeds["si_sdr_low"] > 1
    alone = benchmark_denoise(sources, models, sets=["0", "small"], against="half", workers=1)
    pd.testing.assert_frame_equal(alone.scores, result.scores)


def test_seeds_are_averaged_for_each_file_before_the_median():
    files = pd.DataFrame({"file": list("aabbcc"), "seed": [0, 1] * 3, "si_sdr": [0, 10, 0, 12, 1, 1], "si_sdri": 0})
    (row,) = summarise_scores(files.assign(set="small", rate=16_000, scene="sea", model="m")).to_dict("records")
    assert (row["si_sdr"], row["si_sdr_mad"]) == (5, 1)


def test_the_interval_has_the_width_that_theory_gives():
    figures = describe("x", np.random.default_rng(0).normal(0, 1, 2000))
    assert figures["x_high"] - figures["x_low"] == pytest.approx(2 * 1.96 * 1.2533 / 2000**0.5, rel=0.25)
    assert figures["x_mad"] == pytest.approx(0.6745, abs=0.04)


def test_the_command_prints_every_table(sources, monkeypatch):
    monkeypatch.setattr(bias, "TAKES", 1)
    monkeypatch.setattr(bias, "SNRS", (10,))
    command = ["benchmark", "denoise", str(sources), "--set", "-5", "--model", "two=gate,noisy", "--model", "noisy"]
    assert "si_sdri_high" in CliRunner().invoke(app, command).stdout
    rows = pd.DataFrame(json.loads(CliRunner().invoke(app, [*command, "--measurements", "--json"]).stdout))
    assert rows.groupby("table").size().to_dict() == {"scores": 6, "measurements": 10, "noise_alone": 10}
    assert rows.query("table == 'scores' and model == 'two'")["si_sdri"].min() > 3
    assert set(rows["sounds"].dropna()) == {"benchmark-16k", *(probe.name for probe in PROBES)}


def test_noisereduce_is_a_baseline(sources):
    pytest.importorskip("noisereduce")
    scores = benchmark_denoise(sources, "noisereduce", sets="-5").scores
    assert scores.query("model == 'noisereduce'")["si_sdri"].min() > 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"against": "best"}, "choose from noisy, gate"),
        ({"sets": ["tiny"]}, "no set 'tiny'"),
        ({"rate": 44_100}, "16000 or 48000"),
        ({"models": ["gate", "gate"]}, "Two models"),
        ({"models": ["a=gate,"]}, "lacks a name or a path"),
        ({"models": ["a=gate,nowhere"]}, "no model 'nowhere'"),
        ({"models": Applying(lambda x: x * np.nan)}, "made-up gave NaN"),
    ],
)
def test_mistakes_are_named(sources, options, message):
    with pytest.raises(WildearError, match=message):
        benchmark_denoise(sources, **{"models": "gate", **options})


@pytest.mark.parametrize(
    ("probe", "seconds", "hertz"),
    list(
        zip(
            PROBES,
            [(0.1, 0.4), (0.15, 0.45), (0.002, 0.01), (0.002, 0.01)],
            [(1200, 7700), (3500, 46_500), (20_000, 115_000), (20_000, 115_000)],
            strict=True,
        )
    ),
)
def test_the_synthetic_calls_are_all_found_and_as_described(probe, seconds, hertz):
    spectrogram = Spectrogram.of(probe.make(0)[0], probe.rate, probe.window)
    found = [measure(spectrogram, box) for box in select_calls(spectrogram, most=100)]
    assert len(found) == probe.calls
    assert all(seconds[0] < each.duration < seconds[1] for each in found)
    assert all(hertz[0] < each.low < each.peak < each.high < hertz[1] for each in found)


def test_lost_endings_and_lost_calls_show_in_the_errors(monkeypatch):
    monkeypatch.setattr(bias, "SNRS", (20,))
    case = find_cases([])[0]
    clean = case.load()[0]
    loud = np.convolve(np.abs(clean) > 0.1, np.ones(100), "same") > 0
    functions = {"perfect": lambda _: clean, "clipped": lambda _: clean * loud, "erased": lambda x: x / 1000}
    conditions = {name: [Applying(function)] for name, function in functions.items()}
    table = measurement_errors([case], conditions, threshold_db=30, workers=1).set_index("model")
    assert table.loc["perfect"].filter(like="_error").tolist() == [0] * 4
    assert -table.loc["clipped", "duration_bias"] == table.loc["clipped", "duration_error"] > 0.02
    assert table["lost"].tolist() == [0, 0, 4]
    assert table.loc["erased", "duration_bias"] < -0.1 and np.isnan(table.loc["erased", "peak_error"])


def test_calls_made_of_noise_are_counted_and_a_faint_residue_is_not():
    case = find_cases([])[0]
    calls, noise = case.load()
    ghosts = Applying(lambda _: calls * noise.std() * 4)
    conditions = {"noisy": [Untouched()], "ghosts": [ghosts], "faint": [Applying(lambda _: calls * noise.std() / 316)]}
    counts = ["before", "after", "new"]
    table = sounds_from_noise([case], conditions, workers=1)
    assert table[counts].to_numpy().tolist() == [[0, 0, 0], [0, 4, 4], [0, 0, 0]]
    already_there = replace(case, load=lambda: (calls, noise + calls))
    assert sounds_from_noise([already_there], {"kept": [ghosts]}, workers=1)[counts].to_numpy().tolist() == [[4, 4, 0]]
