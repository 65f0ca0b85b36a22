from dataclasses import replace

import numpy as np
import pytest
import soundfile
from songs import RATE, notes, song, write_song

from wildear import WildearError, WildearWarning
from wildear.annotations import Event
from wildear.encoding import views
from wildear.recognition.detection.detector import Detector
from wildear.recognition.detection.excerpts import cut_excerpts, read_excerpts, sample_excerpts
from wildear.recognition.detection.matching import Tally, match_events, tally_events
from wildear.recognition.labels import Annotated, Labels
from wildear.recordings.reader import open_recording
from wildear.workflows.detect import find_events
from wildear.workflows.encoders import load_encoder
from wildear.workflows.recognisers import Recogniser
from wildear.workflows.train.detector import describe_detector


def test_short_notes_get_their_own_bounds_at_any_gain(model):
    truth = notes(30, seed=7)
    found = find_events(model, song(truth, 30, seed=7) / 100, RATE)
    assert sum(tally_events(found, truth).values(), Tally()).f1 > 0.93
    errors = [(found[a].start - truth[b].start, found[a].end - truth[b].end) for a, b in match_events(found, truth)]
    assert np.median(np.abs(errors), axis=0).max() < 0.008
    figures = model.training["event_f1"]
    assert 0.7 < figures["low"] <= figures["value"] <= figures["high"] <= 1
    assert "unmeasured" in describe_detector(model.model)[-1]


def test_a_note_across_any_edge_is_one_event_whatever_the_blocks_and_workers(model, monkeypatch):
    truth = [Event(edge - 0.05, edge + 0.05, "low") for edge in (3, 24)]
    stereo = np.stack([song([], 26.01), song(truth, 26.01, seed=1)], axis=1)
    found = find_events(model, stereo, RATE, workers=1)
    assert [each.channel for each in found] == [1, 1] and len(match_events(found, truth, least_overlap=0.7)) == 2
    monkeypatch.setattr(views, "READ_SAMPLES", 7001)
    assert find_events(model, stereo, RATE, workers=3) == found


@pytest.mark.parametrize("frames", [1, 256, 48001])
def test_silence_of_any_length_holds_nothing(model, frames):
    assert find_events(model, np.zeros(frames), RATE) == []


def test_saved_model_is_the_same_and_damage_is_named(model, tmp_path):
    assert Detector.load(model.folder).fingerprint == model.model.fingerprint
    model.model.save(tmp_path)
    (tmp_path / "weights.safetensors").write_bytes(b"cut short")
    with pytest.raises(WildearError, match="damaged"):
        Detector.load(tmp_path)


def test_test_recordings_and_lone_calls_are_not_learned_from(train, labelled, tmp_path):
    first, second = labelled.recordings[:2]
    held = Annotated(tmp_path / "never-opened.wav", (Event(0, 1, "secret"),) * 2, split="test")
    first = replace(first, events=(*first.events, Event(13.8, 13.9, "rare")))
    with pytest.warns(WildearWarning, match=r"1 of 3 class\(es\) have only 1 call \(rare\)"):
        detector = train(Labels(recordings=[first, second, held]))
    assert detector.classes == ("=high", "low") and detector.training["test_recordings"] == 1


def test_labels_that_cannot_teach_get_a_message(train, labelled):
    paths = [each.path for each in labelled.recordings[:2]]
    for recordings, message in [
        ([Annotated(path, (Event(0, 14, "owl"),)) for path in paths], "2 call.* of 'owl' leave 0.0 s of background"),
        ([Annotated(path) for path in paths], "hold no calls"),
        ([Annotated(paths[0], (Event(1, 2, "owl"),))], "only 1 call"),
        ([replace(labelled.recordings[0], split="test")], "marked test"),
    ]:
        with pytest.raises(WildearError, match=message):
            train(Labels(recordings=recordings))


def test_one_recording_is_held_out_in_stretches_and_background_gives_false_alarms(train, labelled, tmp_path):
    for seed in range(2):
        write_song(tmp_path / f"{seed}.wav", [], 9, seed=20 + seed)
    detector = train(Labels(recordings=labelled.recordings[:1]), background=sorted(tmp_path.glob("*.wav")))
    assert detector.training["held_out_by"] == "stretch"
    assert detector.training["event_f1"]["background_hours"] == 18 / 3600
    assert "False alarms an hour: " in describe_detector(detector)[-1]


def test_labels_on_a_grid_and_coarse_encoders_give_windows(train, labelled, tmp_path):
    recordings = []
    for seed in range(3):
        starts = [2 * ((seed + step) % 7) for step in (0, 3)]
        path = write_song(tmp_path / f"{seed}.wav", [Event(at + 1, at + 1.3, "low") for at in starts], 14, seed=seed)
        recordings.append(Annotated(path, tuple(Event(at, at + 2, "low") for at in sorted(starts))))
    detector = train(Labels(recordings=recordings))
    assert detector.frames is None and detector.training["window_f1"]["value"] == 1
    found = find_events(Recogniser(detector), song([Event(4.5, 4.8, "low")], 10), RATE)
    assert [(each.start, each.end) for each in found] == [(4, 6)]
    assert train(labelled, encoder=replace(load_encoder("mfcc"), frame_rate=1 / 3)).frames is None


def test_ultrasound_is_slowed_and_keeps_the_times_of_its_file(train, tmp_path):
    def calls(seed):
        return [Event(each.start / 10, each.end / 10, "=high", None, 58000, 62000) for each in notes(12, seed)]

    paths = [write_song(tmp_path / f"{n}.wav", calls(n), 1.2, rate=160000, pitch=20, seed=n) for n in range(3)]
    detector = train(Labels(recordings=[Annotated(paths[n], tuple(calls(n))) for n in range(2)]), updates=50)
    assert detector.view.speed == 0.1
    found = find_events(Recogniser(detector), paths[2])
    assert tally_events(found, calls(2))["=high"].f1 > 0.8
    expanded = find_events(Recogniser(detector), soundfile.read(paths[2])[0], RATE, time_expansion=10)
    assert [each.start for each in expanded] == pytest.approx([10 * each.start for each in found], abs=1e-3)


def test_a_sample_of_many_hours_is_bounded_and_keeps_rare_calls(tmp_path):
    calls = [Event(at + 0.5, at + 1.5, "rare" if at % 9000 == 0 else "common") for at in range(0, 36000, 100)]
    excerpts = list(cut_excerpts(Annotated(tmp_path, tuple(calls)), 36000, 1, 0, window=3, windows=7))
    assert sum(len(each.calls) for each in excerpts) == len(calls)
    chosen = sample_excerpts(excerpts, 1000)
    assert sum(each.seconds for each in chosen) < 1050
    assert sum(call.label == "rare" for each in chosen for call in each.calls) == 4
    assert sum(each.weight for each in chosen) == pytest.approx(len(excerpts))


def test_excerpts_of_a_lossy_file_are_where_their_labels_say(tmp_path):
    recording = open_recording(write_song(tmp_path / "a.ogg", notes(50), 50))
    excerpts = list(cut_excerpts(Annotated(recording.path), 50, 1, 0, window=3, windows=2))[::7]
    for each, samples in zip(excerpts, read_excerpts(recording, excerpts), strict=True):
        assert np.array_equal(samples, recording.read()[round(each.start * RATE) : round(each.end * RATE), 0])


def test_the_shipped_encoder_hears_a_denoised_view(train, labelled):
    detector = train(Labels(recordings=labelled.recordings[:2]), updates=50, encoder=load_encoder(), denoise=True)
    assert detector.view.denoise
    truth = notes(7, seed=7)
    found = find_events(Recogniser(detector), song(truth, 7, seed=7), RATE)
    assert sum(tally_events(found, truth).values(), Tally()).f1 > 0.8
