"""Searching, learning, verifying and listening, without a server."""

import io
from datetime import datetime

import numpy as np
import pytest
import soundfile
from marsh import NORTH, WHISTLES, embed, places, spot, teach, write
from PIL import Image
from typer.testing import CliRunner

import wildear
from wildear.cli import app
from wildear.errors import WildearError
from wildear.recognition.sites import Clock
from wildear.recognition.verdicts import Spot
from wildear.workflows.explore import layout, learner
from wildear.workflows.explore.catalogue import Catalogue, Entry
from wildear.workflows.explore.opening import open_session
from wildear.workflows.explore.precision import Sample

NIGHTS = Clock.of(day_starts="12:00")


def catalogue_of(seconds, began=None, clock=NIGHTS):
    rows = np.rec.fromarrays(
        [np.zeros(len(seconds), int), np.ones(len(seconds), int), seconds, np.add(seconds, 1), seconds],
        names="recording,channel,start,end,real_start",
    )
    return Catalogue([Entry("a.wav", "/a.wav", "d", 8000, 1, max(seconds) + 1, 1.0, began, None)], rows, clock)


def test_a_few_labels_find_the_rest_and_say_when(marsh):
    session = open_session(marsh / "store", clock=NIGHTS)
    teach(session)
    session.train()
    assert set(places(session.queue("found", "whistle")["items"])) == WHISTLES
    review = session.queue("review", "whistle")["items"]
    assert len(review) == 10
    assert not any(item["present"] or item["absent"] for item in review)
    activity = session.activity("whistle")
    assert [(each["name"], each["count"]) for each in activity["hours"] if each["minutes"]] == [
        ("23:00", 8),
        ("01:00", 2),
    ]
    assert [tuple(each.values()) for each in activity["days"]] == [
        ("2024-05-01", 7, pytest.approx(48 / 60)),
        ("2024-05-02", 3, pytest.approx(32 / 60)),
    ]


def test_rejecting_hums_as_whistles_does_not_unlearn_hums(session):
    teach(session)
    session.notebook.answer([spot(session, 4, "north/20240502_010000.wav")], "yes", "hum")
    session.notebook.answer([spot(session, each, "north/20240502_230000.wav") for each in (3, 8)], "no", "whistle")
    session.train()
    assert session.queue("found", "hum")["total"] == 5


def test_a_large_stores_detections_are_the_models_own(session, monkeypatch):
    monkeypatch.setattr(learner, "SAMPLE_ROWS", 70)
    monkeypatch.setattr(learner, "MOST_RESCORED", 60)
    monkeypatch.setattr(learner, "BEST_RESCORED", 15)
    large = open_session(session.folder)
    teach(large)
    scores, threshold = large.train().ranking.column("whistle")
    exact = large.classifier().probabilities(large.index.store.vectors())[:, 1]
    assert np.array_equal(scores >= threshold, exact >= threshold)
    assert scores[scores >= threshold] == pytest.approx(exact[exact >= threshold], abs=1e-4)


def cells_of(session):
    cells = [tuple(each.values()) for each in session.overview("whistle")["cells"]]
    table = wildear.summarize(session.folder, day_starts="12:00")
    assert [each[:3] for each in cells] == [(row.site, str(row.day), row.status) for row in table.itertuples()]
    return cells


def test_a_confirmed_call_that_the_run_does_not_report_settles_its_day(marsh):
    session = open_session(marsh / "found", clock=NIGHTS)
    unreported = spot(session, 5, "north/20240502_230000.wav", length=0.25)
    assert session.row_of(unreported) is None
    session.notebook.answer([unreported], "yes", "whistle")
    assert cells_of(session)[1][:3] == ("north", "2024-05-02", "confirmed")
    assert ("north", "2024-05-02") not in {item["cell"] for item in session.queue("top", "whistle")["items"]}


def test_an_event_that_outgrew_its_rejection_is_asked_about_again(marsh):
    session, south = open_session(marsh / "found", clock=NIGHTS), "south/20240501_230000.wav"
    session.notebook.answer([spot(session, 4, south, length=0.6), spot(session, 13, south)], "no", "whistle")
    assert cells_of(session)[2] == ("south", "2024-05-01", "unreviewed", 1)
    item = next(each for each in session.queue("top", "whistle")["items"] if each["spot"]["path"] == south)
    assert (Spot(**item["spot"]), item["absent"]) == (spot(session, 4, south), [])


def test_sites_and_days_agree_with_summarize(marsh):
    session = open_session(marsh / "found", clock=NIGHTS)
    top = session.queue("top", "whistle")["items"]
    first, south = top[0], [item for item in top if item["cell"] == ("south", "2024-05-01") and not item["below"]]
    session.notebook.answer([Spot(**item["spot"]) for item in south], "no", "whistle")
    confirmed = first if first not in south else next(item for item in top if item["cell"] != first["cell"])
    session.notebook.answer([Spot(**confirmed["spot"])], "yes", "whistle")
    cells = [tuple(each.values()) for each in session.overview("whistle")["cells"]]
    table = wildear.summarize(marsh / "found", day_starts="12:00")
    assert cells == [(row.site, str(row.day), row.status, row.count) for row in table.itertuples()]
    assert sorted(status for _, _, status, _ in cells) == ["confirmed", "not detected", "not detected", "unreviewed"]
    assert confirmed["cell"] not in {item["cell"] for item in session.queue("top", "whistle")["items"]}


def test_verdicts_outlast_a_new_run(marsh):
    session = open_session(marsh / "found")
    session.notebook.answer([spot(session, 2)], "yes", "whistle")
    wildear.detect(marsh / "models/whistle-1", marsh / "store", marsh / "found", threshold=0.3, workers=1)
    assert session.refreshed().overview("whistle")["cells"][0]["status"] == "confirmed"


def test_precision_weighs_each_band_by_its_size():
    scores = np.repeat([0.55, 0.97], [900, 100])
    sample = Sample(catalogue_of(np.arange(1000.0)), np.arange(1000), scores, 0.5)
    assert len(sample.rows) == 20
    others = {row: False for row in range(900, 1000) if row not in sample.rows}
    high = {row: True for row in sample.rows if row >= 900}
    assert [each.get("precision") for each in sample.table(high | others)] == [None, 1]
    low, top = sample.table({row: row >= 900 for row in sample.rows})
    assert (low["threshold"], low["detections"], low["precision"]) == (0.5, 1000, 0.1)
    assert (top["threshold"], top["detections"], top["high"]) == (0.95, 100, 1)
    assert top["low"] < 0.75


def test_hours_follow_a_change_of_the_clocks_and_an_unset_clock_has_none():
    began = datetime.fromisoformat("2024-03-31T00:30:00+00:00")
    assert catalogue_of([0.0, 3600.0], began, Clock.of("Europe/Lisbon")).hours.tolist() == [0.5, 2.5]
    assert np.isnan(catalogue_of([0.0], datetime(1970, 1, 1)).hours).all()


@pytest.mark.parametrize(("rate", "hertz", "speed"), [(16_000, 2000, 1), (250_000, 70_000, 1 / 7), (500, 20, 16)])
def test_a_tone_is_drawn_at_its_pitch_and_played_within_hearing(tmp_path, rate, hertz, speed):
    tone = 0.3 * np.sin(2 * np.pi * hertz * np.arange(2 * rate) / rate)
    write(tmp_path / "in/a.wav", np.stack([0 * tone, tone], axis=1), rate)
    embed(tmp_path)
    session = open_session(tmp_path / "store")
    (item,) = session.items([1])
    assert (item["spot"]["channel"], item["speed"], item["top_hz"]) == (2, speed, rate / 2)
    sound = session.sound(Spot(**item["spot"]))
    shades = np.asarray(Image.open(io.BytesIO(sound.picture()))).mean(axis=1)[::-1]
    assert shades.argmax() / (len(shades) - 1) == pytest.approx(2 * hertz / rate, abs=0.03)
    played, played_rate = soundfile.read(io.BytesIO(sound.played(speed)))
    assert np.abs(np.fft.rfft(played)).argmax() * played_rate / len(played) == pytest.approx(hertz * speed, rel=0.02)
    silent = session.sound(Spot(**item["spot"])._replace(channel=1))
    assert not np.asarray(Image.open(io.BytesIO(silent.picture()))).any()


def test_denoising_keeps_the_call_and_the_scale(session):
    sound = session.sound(spot(session, 2), denoised=True)
    assert sound.chosen.shape == sound.raw.shape
    assert sound.chosen[:3000].std() < sound.raw[:3000].std() / 3
    assert sound.chosen.std() == pytest.approx(sound.raw.std(), rel=0.15)


def test_the_map_keeps_calls_together_also_beyond_its_sample(session, monkeypatch):
    monkeypatch.setattr(layout, "MOST_FITTED", 50)
    (session.folder / "map.npz").write_bytes(b"damaged")
    rows, points = layout.map_layout(session.index)
    is_whistle = np.array([place in WHISTLES for place in places(session.items(rows))])
    distances = np.linalg.norm(points[is_whistle, None] - points, axis=2)
    assert is_whistle[distances.argsort(axis=1)[:, 1]].all()
    monkeypatch.setattr(layout, "_arrange", None)
    assert np.array_equal(layout.map_layout(session.index)[1], points)


def test_the_figure_names_given_labels_and_replaces_only_its_own(marsh):
    (marsh / "calls.csv").write_text(f"path,start,end,label\nin/{NORTH},2.1,2.9,$_owl$\nin/{NORTH},6,8,frog\n")
    legend = wildear.plot_map(marsh / "store", labels=marsh / "calls.csv").axes[0].get_legend()
    assert [text.get_text() for text in legend.get_texts()] == ["$_owl$ (1)", "frog (2)"]
    arguments = ["explore", str(marsh / "store"), "--png", str(marsh / "map.png"), "--colour", "hour"]
    assert [CliRunner().invoke(app, arguments).exit_code for _ in range(2)] == [0, 0]
    Image.new("L", (4, 4)).save(marsh / "map.png")
    assert "--overwrite" in str(CliRunner().invoke(app, arguments).exception)


def test_another_folder_is_refused(marsh):
    with pytest.raises(WildearError, match="neither a store nor a folder of detections"):
        open_session(marsh / "in")
