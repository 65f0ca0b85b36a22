import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
from sounds import chirps, in_noise, write_noisy

import wildear
from wildear.dsp.metrics import si_sdr
from wildear.learning.denoiser import rounds
from wildear.learning.denoiser.recipe import Recipe, Source
from wildear.learning.pieces import recordings_of
from wildear.models.card import read_card
from wildear.workflows.adapt.choices import settle
from wildear.workflows.loading import model_folder

pytestmark = pytest.mark.filterwarnings("ignore:The model has not learned")

RATE = 8000
QUICK = {"workers": 0, "synthetic_clips": 3, "example_seconds": [1], "batch_seconds": 4, "validation_examples": 8}
TINY = {"start_from": '"random"', "teacher": '"gate"', "dimensions": "{ widths = [16, 8, 8, 8] }", "steps": [3]}
RECIPE_FOLDER = Path(__file__).parents[2] / "recipes"
RECIPES = sorted(RECIPE_FOLDER.glob("paper/*.toml"))


@pytest.fixture
def site(tmp_path):
    for seed in range(8):
        write_noisy(tmp_path / f"site/{seed}.wav", RATE, 8, seed)
    return tmp_path / "site"


def recipe(site, **settings):
    path = site.with_name("recipe.toml")
    path.write_text("\n".join(f"{key} = {value}" for key, value in (QUICK | settings).items()))
    return path


def adapt(site, settings=TINY, **options):
    return wildear.adapt(site, site.with_name("model"), recipe=recipe(site, **settings), **options)


def test_a_denoiser_is_learned_from_noisy_recordings_alone(site):
    result = adapt(site, TINY | {"steps": [120, 40], "optimiser": "{ learning_rate = 0.01 }"})
    assert result.after_db > result.noisy_db + 6
    call = chirps(RATE)
    assert si_sdr(wildear.denoise(in_noise(call, seed=99), RATE, model=result.model), call) > 12
    assert sorted(path.name for path in result.model.iterdir()) == ["model.json", "model.onnx", "weights.safetensors"]
    assert [each["steps"] for each in read_card(result.model).training["rounds"]] == [120, 40]


def test_the_command_needs_nothing_but_recordings(site):
    arguments = ["adapt", site, "-o", site.with_name("model"), "--minutes", "0.03", "--rounds", "1", "--json"]
    result = subprocess.run([sys.executable, "-m", "wildear", *arguments], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert all(line.startswith("warning: Adapting did not help") for line in result.stderr.splitlines())
    [row] = json.loads(result.stdout)
    assert row["before_db"] > row["noisy_db"] + 6


def test_a_model_that_got_worse_is_not_kept(site):
    with pytest.warns(wildear.WildearWarning, match="did not help"):
        result = adapt(site, {"steps": [4], "optimiser": "{ learning_rate = 0.5 }"})
    noisy = in_noise(chirps(RATE))
    assert np.array_equal(wildear.denoise(noisy, RATE, model=result.model), wildear.denoise(noisy, RATE))
    assert read_card(result.model).training["started_from"] == read_card(model_folder("default")).name


def test_an_interrupted_run_resumes_and_a_finished_one_is_protected(site, monkeypatch):
    settings = TINY | {"steps": [3, 3]}
    expected = wildear.adapt(site, site.with_name("whole"), recipe=recipe(site, **settings)).model
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(rounds, "export_mask", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        adapt(site, settings)
    with pytest.raises(wildear.WildearError, match="unfinished run"):
        adapt(site, settings, seed=1)
    result = adapt(site, settings)
    assert (result.model / "weights.safetensors").read_bytes() == (expected / "weights.safetensors").read_bytes()
    monkeypatch.setattr(rounds, "fit", lambda *_, **__: pytest.fail("trained again"))
    assert adapt(site, settings) == result
    with pytest.raises(wildear.WildearError, match="holds another model"):
        adapt(site, settings, seed=1)


@pytest.mark.parametrize(
    ("architecture", "dimensions"),
    [
        ("dns48", "{ hidden = 8, depth = 2 }"),
        ("cleanunet", "{ hidden = 8, max_hidden = 8, depth = 4, width = 8, inner = 8, heads = 2, layers = 1 }"),
    ],
)
def test_waveform_networks_learn(site, architecture, dimensions):
    settings = {"dimensions": dimensions, "steps": [90], "example_seconds": [0.25], "batch_seconds": 1}
    settings["optimiser"] = '{ name = "adam", learning_rate = 0.01, schedule = "cyclic" }'
    result = adapt(
        site,
        settings,
        architecture=architecture,
        teacher="none",
        noise=write_noisy(site.with_name("noise.wav"), seconds=30),
    )
    scores = [each["score"] for each in read_card(result.model).training["rounds"][0]["validations"]]
    assert scores[-1] > scores[0] + 3
    assert wildear.denoise(chirps(16000, 1), 16000, model=result.model).shape == (16000,)


@pytest.mark.parametrize("teacher", ["none", "noisereduce"])
def test_the_papers_other_teachers_train_with_noise_from_gaps(site, teacher):
    (site / "0.txt").write_text("".join(f"{0.8 * n + 0.25}\t{0.8 * n + 0.45}\tchirp\n" for n in range(10)))
    result = adapt(site, teacher=teacher, noise_from_gaps=True)
    assert read_card(result.model).training["recipe"]["teacher"] == teacher
    assert -5 < result.noisy_db < 10


def test_a_corrupt_file_and_mixed_rates_are_reported_and_training_goes_on(site):
    (site / "broken.wav").write_bytes(b"RIFF")
    write_noisy(site / "other.wav", 16000)
    with pytest.warns(wildear.WildearWarning) as caught:
        adapt(site)
    messages = " ".join(str(each.message) for each in caught)
    assert "has not learned to denoise" in messages
    assert "broken.wav" in messages and "mixed rates (8000 Hz, 16000 Hz)" in messages


@pytest.mark.parametrize(
    ("sound", "message"),
    [
        (lambda time: 0 * time, "No calls were found"),
        (lambda time: np.random.default_rng(0).normal(0, 0.1, len(time)), "No calls were found"),
        (lambda time: in_noise(0.2 * np.sin(2e4 * time) * (1 + np.sin(250 * time)), 15), "No noise was found.*--noise"),
        (lambda time: in_noise(chirps(RATE, 30)), "only 30.0 s.*at least a minute"),
    ],
    ids=["silence", "noise alone", "an animal that never pauses", "too short"],
)
def test_recordings_that_cannot_teach_are_refused(tmp_path, sound, message):
    soundfile.write(tmp_path / "a.wav", sound(np.arange(64 * RATE) / RATE), RATE)
    with pytest.raises(wildear.WildearError, match=message):
        adapt(tmp_path / "a.wav", {"steps": [1]})


@pytest.mark.parametrize(
    ("settings", "options", "message"),
    [
        ({"epochs": 3}, {}, "setting epochs"),
        ({"steps": "[3"}, {}, "cannot be read as TOML"),
        ({}, {"minutes": 0}, "setting minutes"),
        ({}, {"architecture": "unet"}, "setting architecture"),
        ({}, {"architecture": "dns48", "start_from": "default"}, "cannot start from it"),
        ({}, {"architecture": "dns48", "rate": 22050}, "--rate 16000"),
        ({}, {"rate": 16}, "setting rates.16.*1000"),
        ({}, {"noise_from_gaps": True}, "No gaps"),
        ({}, {"teacher": "gait"}, "no model 'gait'"),
    ],
)
def test_wrong_settings_are_named(site, settings, options, message):
    with pytest.raises(wildear.WildearError, match=message):
        adapt(site, settings, **options)


@pytest.mark.parametrize(
    "table", ["path,split\n0.wav,train\n1.wav,test\n", "\ufeffPath; Split\r\n  \r\n0.wav; train \r\n1.wav; test"]
)
def test_a_source_takes_only_the_rows_asked_for_however_the_table_was_saved(site, table):
    (site / "labels.csv").write_bytes(table.encode())
    source = Source(path="labels.csv", where={"split": ["train"]})
    assert [found.path.name for found in recordings_of(source, site)] == ["0.wav"]


@pytest.mark.parametrize("path", RECIPES, ids=lambda path: path.stem)
def test_committed_recipes_are_valid_and_repeatable(path):
    assert Recipe.read(path).steps


@pytest.mark.parametrize("number", [1, 2])
def test_a_shipped_denoiser_came_from_its_committed_recipe(number):
    settled, _ = settle(RECIPE_FOLDER / f"shipped-denoiser-{number}.toml", {"minutes": None, "rounds": None})
    used = Recipe.model_validate(read_card(model_folder(f"wildear-denoiser-{number}")).training["recipe"])
    recorded = used.model_fields_set - {"rounds", "workers"}
    assert used.model_dump(include=recorded) == settled.model_dump(include=recorded)


def test_only_a_mask_network_that_teaches_itself_gets_the_loss_on_faint_edges_unasked():
    assert settle(None, {})[0].faint_weight > 0
    for options in ({"start_from": "random"}, {"loss": "l1"}, {"teacher": "none"}, {"faint_weight": 0.5}):
        assert settle(None, options)[0].faint_excess == 0
