import json
import pickle
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile
import torch

import wildear
from wildear.learning import loop
from wildear.learning.corpus import Excerpt, Pool
from wildear.learning.encoder import stages
from wildear.learning.encoder.batches import draw_mask
from wildear.learning.encoder.collections import segments_on_disk
from wildear.learning.encoder.objective import Pretraining, contrast_loss
from wildear.learning.encoder.recipe import Sound
from wildear.learning.networks.registry import load_network
from wildear.learning.optimisers import learning_rate
from wildear.models.card import read_card
from wildear.models.catalogue import SHIPPED_ENCODER_FOLDER
from wildear.workflows import training_folder
from wildear.workflows.pretrain.choices import settle, student_card

RECIPES = Path(__file__).parents[2] / "recipes"
TINY = """
steps = 30
batch_seconds = 4
pass_seconds = 2
crop_seconds = 1
clusters = 2
cluster_starts = 1
validation_batches = 6
workers = 0
"""
NETWORK = """
dimensions = { width = 32, depth = 2, heads = 2, inner = 64, channels = 16, position_kernel = 16, dropout = 0.1 }
optimiser = { learning_rate = 0.01 }
"""
NO_OPTIONS = {"steps": None, "minutes": None}


@pytest.fixture(scope="module")
def tones(tmp_path_factory):
    """Steady notes, so that a masked frame can be told from its neighbours."""
    folder, random = tmp_path_factory.mktemp("tones"), np.random.default_rng(0)
    for number in range(32):
        note = np.sin(2 * np.pi * (300, 5000)[number % 2] * np.arange(32_000) / 16_000)
        soundfile.write(folder / f"{number}.wav", 0.3 * note + 0.01 * random.standard_normal(32_000), 16_000)
    return folder


def recipe_in(folder, text=TINY + NETWORK):
    (path := folder / "recipe.toml").write_text(text)
    return path


@pytest.fixture(scope="module")
def two_stages(tones, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pretrained")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stages, "VALIDATIONS", 2)
        return wildear.pretrain(tones, folder / "model", recipe=recipe_in(folder))


def weights(folder):
    return torch.cat([each.flatten() for each in load_network(folder, kind="encoder").state_dict().values()])


def test_both_stages_learn_and_give_encoders(two_stages):
    assert [row["stage"] for row in two_stages.stages] == [1, 2]
    assert all(row["loss"] < 0.8 * row["loss_before"] for row in two_stages.stages)
    assert all(row["loss"] < np.log(2) for row in two_stages.stages)  # which a guess would get
    assert (two_stages.model / "training.png").read_bytes().startswith(b"\x89PNG")
    assert not (two_stages.model / "unfinished-training").exists()
    for folder in (two_stages.model, two_stages.model / "stage-1"):
        assert wildear.load_encoder(folder).embed(np.ones(16_000), 16_000).shape == (1, 2 * 3 * 32)


def test_a_run_interrupted_in_each_stage_ends_the_same(tones, two_stages, tmp_path, monkeypatch):
    monkeypatch.setattr(stages, "VALIDATIONS", 2)
    monkeypatch.setattr(loop, "SAVE_SECONDS", -1)
    monkeypatch.setattr(loop, "LEAST_WORK_A_SAVE", -1)
    passes, loss = [], Pretraining.loss

    def fragile(*arguments):
        passes.append(1)
        if len(passes) in (21, 92):
            raise KeyboardInterrupt
        return loss(*arguments)

    monkeypatch.setattr(Pretraining, "loss", fragile)
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            wildear.pretrain(tones, tmp_path / "model", recipe=recipe_in(tmp_path))
    wildear.pretrain(tones, tmp_path / "model", recipe=recipe_in(tmp_path))
    assert len(passes) == 2 * 30 * 2 + 2
    assert torch.equal(weights(tmp_path / "model"), weights(two_stages.model))

    wildear.pretrain(tones, tmp_path / "model", recipe=recipe_in(tmp_path))
    assert len(passes) == 122
    with pytest.raises(wildear.WildearError, match="another model"):
        wildear.pretrain(tones, tmp_path / "model", recipe=recipe_in(tmp_path), seed=1)


IMPATIENT = """
import datetime, os, time, torch, wildear.cli
from wildear.learning.encoder import stages
from wildear.learning.hardware import processes
from wildear.workflows.pretrain import gathering

def gather(*arguments, real=gathering.gather, **options):
    assert os.environ["RANK"] == "0"
    time.sleep(2)
    return real(*arguments, **options)

def fit(*arguments, real=stages.fit, **options):
    limit(100)
    state = real(*arguments, **options)
    limit(0.2)
    return state

def limit(seconds):
    torch.distributed.group.WORLD.set_timeout(datetime.timedelta(seconds=seconds))

gathering.gather, stages.fit, stages.VALIDATIONS = gather, fit, 2
processes()
limit(0.2)
wildear.cli.main()
"""


def test_two_processes_train_together_however_long_the_first_works_alone(tones, two_stages, tmp_path):
    (script := tmp_path / "impatient.py").write_text(IMPATIENT)
    shutil.copytree(two_stages.model, tmp_path / "model")
    command = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    command += ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1", script]
    arguments = ["pretrain", tones, "-o", tmp_path / "model", "--recipe", recipe_in(tmp_path), "--json", "--overwrite"]
    done = subprocess.run([*command, *arguments, "--batch-seconds", "8"], capture_output=True, text=True, timeout=280)
    assert done.returncode == 0, done.stderr
    first, second = json.loads(done.stdout)
    assert first["loss"] < first["loss_before"] and second["loss"] < second["loss_before"]
    assert wildear.load_encoder(tmp_path / "model").frame_width == 3 * 32


def test_a_run_that_ran_out_of_memory_resumes_with_smaller_passes_and_the_same_scores(tones, tmp_path, monkeypatch):
    monkeypatch.setattr(stages, "VALIDATIONS", 1)
    held_out, loss = [], Pretraining.loss

    def limited(objective, network, batch):
        held_out.append(torch.cat([each["inputs"] for each, _ in objective.held_out]))
        if len(batch["inputs"]) > 1:
            raise torch.OutOfMemoryError
        return loss(objective, network, batch)

    monkeypatch.setattr(Pretraining, "loss", limited)
    with pytest.raises(wildear.WildearError, match="pass_seconds below 2"):
        wildear.pretrain(tones, tmp_path / "model", recipe=recipe_in(tmp_path), stages=1, steps=4)
    smaller = recipe_in(tmp_path, TINY.replace("pass_seconds = 2", "pass_seconds = 1") + NETWORK)
    assert wildear.pretrain(tones, tmp_path / "model", recipe=smaller, stages=1, steps=4).stages[0]["steps"] == 4
    assert torch.equal(held_out[0], held_out[-1])


def test_only_overwriting_replaces_files_and_it_leaves_no_former_stage(tones, two_stages, tmp_path):
    (mine := tmp_path / "training.png").write_text("mine")
    with pytest.raises(wildear.WildearError, match=r"training\.png would be replaced"):
        wildear.pretrain(tones, tmp_path, recipe=recipe_in(tmp_path))
    assert mine.read_text() == "mine"
    model = shutil.copytree(two_stages.model, tmp_path / "model")
    wildear.pretrain(tones, model, start_from=model / "stage-1", stages=0, overwrite=True)
    assert torch.equal(weights(model / "stage-1"), weights(model))
    model = shutil.copytree(two_stages.model, tmp_path / "other")
    wildear.pretrain(tones, model, recipe=recipe_in(tmp_path), stages=0, overwrite=True)
    assert not (model / "stage-1").exists()


def test_work_that_was_half_deleted_is_never_used(tmp_path, monkeypatch):
    training_folder.claim(tmp_path, "first", overwrite=False)
    (sounds := tmp_path / "unfinished-training/sounds").mkdir()
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(shutil, "rmtree", lambda path: 1 / 0)
        training_folder.claim(tmp_path, "second", overwrite=True)
    assert not training_folder.claim(tmp_path, "first", overwrite=False) and not sounds.exists()


def test_a_pool_is_small_to_send_and_gives_back_its_excerpts():
    made = [Excerpt(f"sounds/{n // 16}.f16", n << 30, 9 + n, 16_000, n, 1 / 3, "a" * 80, False, n) for n in range(999)]
    excerpts = [replace(each, source=each.source.upper()) for each in made]  # as from JSON, no two share a string
    sent = pickle.dumps(Pool(Path(), excerpts, {}))
    pool = pickle.loads(sent)
    assert len(sent) < 50 * len(excerpts) and pool.excerpts == excerpts
    assert pool.draw(np.random.default_rng(0)) == excerpts[int(999 * np.random.default_rng(0).random())]


def test_ultrasound_needs_a_factor(tmp_path):
    tone = np.sin(2 * np.pi * 40_000 * np.arange(96_000 * 61) / 96_000)
    soundfile.write(tmp_path / "bat.wav", 0.3 * tone + np.random.default_rng(0).normal(0, 0.003, len(tone)), 96_000)
    with pytest.raises(wildear.WildearError, match="add --slow 10"):
        wildear.pretrain(tmp_path / "bat.wav", tmp_path / "model", stages=0)
    assert not (tmp_path / "model").exists()


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("dimensions = { widht = 32 }", {}, "cannot have the dimensions"),
        ('dimensions = { depth = "2" }', {}, "cannot have the dimensions"),
        ('dimensions = { depth = "2" }', {"start_from": "default"}, "give a depth of 1 to"),
        ('sounds = [{ path = ".", select = "animals" }]', {}, "select has no effect"),
        ('sounds = [{ path = ".", lowest_hz = 300 }]', {}, "lowest_hz has no effect"),
        ('sounds = [{ path = "0.wav", speed = 0.02 }]', {}, "too short to set some of it aside"),
    ],
)
def test_a_recipes_mistakes_are_named_before_any_sound_is_stored(tones, tmp_path, text, options, message):
    with pytest.raises(wildear.WildearError, match=message):
        wildear.pretrain(tones, tmp_path / "model", recipe=recipe_in(tmp_path, text), stages=0, **options)
    assert not (tmp_path / "model").exists()


@pytest.mark.filterwarnings("ignore:The last stage learned nothing")
def test_continuing_keeps_what_the_encoder_knew(tones, tmp_path, monkeypatch):
    monkeypatch.setattr(stages, "VALIDATIONS", 1)
    monkeypatch.setattr(stages, "SOLVED_SECONDS", 20)
    monkeypatch.setattr(stages, "LEAST_CLUSTERED_SECONDS", 30)
    turns, score = iter(range(2)), Pretraining.score  # the trained weights are kept, whatever eight steps did
    monkeypatch.setattr(Pretraining, "score", lambda *arguments: score(*arguments) | {"score": next(turns)})
    recipe = recipe_in(tmp_path, TINY + "contrast_weight = 0.01")
    result = wildear.pretrain(tones, tmp_path / "model", start_from="default", recipe=recipe, steps=8)
    assert len(result.stages) == 1 and read_card(result.model).training["recipe"]["teacher"] == "default"
    assert not torch.equal(weights(result.model), weights(SHIPPED_ENCODER_FOLDER))
    sound = soundfile.read(Path(__file__).parents[2] / "examples/birds_10s.wav")
    before, after = (wildear.load_encoder(name).embed_clip(*sound) for name in ("default", result.model))
    assert before @ after / np.linalg.norm(before) / np.linalg.norm(after) > 0.99


def test_a_spectrogram_encoder_can_give_units_to_a_waveform_one(tones, tmp_path, monkeypatch):
    monkeypatch.setattr(stages, "VALIDATIONS", 1)
    options = {"units": "default", "units_layer": 1, "stages": 1, "recipe": recipe_in(tmp_path)}
    (row,) = wildear.pretrain(tones, tmp_path / "model", **options).stages
    assert row["loss"] < row["loss_before"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": "huge"}, "size"),
        ({"size": "base", "start_from": "default"}, "has its own size"),
        ({"steps": 5, "minutes": 1}, "give one of them"),
        ({"units": "default", "units_layer": 9}, "no layer 9"),
        ({"teacher": "birdnet.tflite"}, "no layers to learn from"),
        ({"speed_up": 4}, "only 16.0 s"),
    ],
)
def test_mistakes_are_named(tones, tmp_path, options, message):
    with pytest.raises(wildear.WildearError, match=message):
        wildear.pretrain(tones, tmp_path / "model", **options)


def test_masks_cover_what_the_paper_says():
    random = np.random.default_rng(0)
    assert np.mean([draw_mask(500, random).mean() for _ in range(50)]) == pytest.approx(0.57, abs=0.02)
    assert draw_mask(12, random).sum() >= 11


def test_contrast_is_least_when_partners_match():
    vectors = torch.eye(4)
    assert (
        contrast_loss(torch.cat([vectors, vectors])) < 0.01 < 5 < contrast_loss(torch.cat([vectors, vectors.flip(0)]))
    )


@pytest.mark.parametrize("name", ["core", "bio", "nonbio", "all", "bio-large"])
def test_the_papers_recipes_have_the_papers_settings(name):
    recipe = settle(RECIPES / f"aves/{name}.toml", NO_OPTIONS)
    steps, seconds, depth = (150_000, 450, 24) if name == "bio-large" else (100_000, 700, 12)
    assert (recipe.steps, recipe.minutes, recipe.batch_seconds, recipe.stages) == (steps, None, seconds, 2)
    assert (recipe.units, recipe.clusters, student_card(recipe, None, "").dimensions["depth"]) == ("mfcc", 200, depth)
    rates = [learning_rate(recipe.optimiser, step, step / steps) for step in (16_000, 32_000, steps)]
    assert rates == pytest.approx([1e-4, 2e-4, 0])


def test_the_shipped_encoder_came_from_the_committed_recipe():
    recipe = settle(RECIPES / "shipped-encoder.toml", NO_OPTIONS)
    assert read_card(SHIPPED_ENCODER_FOLDER).training["recipe"] == recipe.model_dump(mode="json")


def chosen(listing, select):
    return sorted(found.path.name for found in segments_on_disk(Sound(path=listing.name, select=select), listing))


def test_audioset_animals_are_a_subtree_of_its_ontology(tmp_path):
    nodes = {"/m/0jbk": ["/m/pets"], "/m/pets": ["/m/dog"], "/m/dog": [], "/m/car": []}
    (tmp_path / "ontology.json").write_text(json.dumps([{"id": key, "child_ids": nodes[key]} for key in nodes]))
    (listing := tmp_path / "unbalanced_train_segments.csv").write_text(
        "# Segments csv\n# YTID, start_seconds, end_seconds, positive_labels\n"
        '--dog______, 30.000, 40.000, "/m/car,/m/dog"\n'
        'Ycar-------, 0.000, 10.000, "/m/car"\ngone-------, 0.000, 10.000, "/m/pets"\n'
    )
    for name in ("Y--dog______.wav", "Ycar-------_0_10.flac"):
        (tmp_path / name).touch()
    with pytest.warns(wildear.WildearWarning, match="1 of the"):
        assert chosen(listing, "animals") == ["Y--dog______.wav"]
        assert chosen(listing, "all") == ["Y--dog______.wav", "Ycar-------_0_10.flac"]
        assert len(chosen(listing, "random")) == 1


def test_vggsound_segments_of_one_video_are_told_apart(tmp_path):
    (listing := tmp_path / "vggsound.csv").write_text(
        'abcdefghijk,30,"bird chirping, tweeting",train\nabcdefghijk,50,mouse clicking,train\n'
        "bcdefghijkl,1,cattle mooing,test\ncdefghijklm,1,people crowd,test\n"
    )
    names = ["abcdefghijk_000030.wav", "abcdefghijk_000050.wav", "bcdefghijkl_1000_11000.wav", "cdefghijklm.wav"]
    for name in names:
        (tmp_path / name).touch()
    assert chosen(listing, "animals") == [names[0], names[2]]
    (tmp_path / names[1]).unlink()
    with pytest.raises(wildear.WildearError, match="a random choice would be too"):
        chosen(listing, "random")
