import numpy as np
import pytest
from voices import RATE, voice, write

from wildear.encoding.mfcc import MfccEncoder
from wildear.encoding.spans import embed_span
from wildear.encoding.views import PLAIN, View
from wildear.recognition import hearing
from wildear.recognition.alterations import Overlay
from wildear.recognition.hearing import Cut, hear, sounds_of
from wildear.recordings.reader import open_recording

ENCODER = MfccEncoder.at()


@pytest.mark.parametrize("name", ["a.wav", "a.ogg"])
@pytest.mark.parametrize("most", [1 << 23, RATE])
def test_cuts_get_the_vectors_that_a_store_has(tmp_path, monkeypatch, name, most):
    monkeypatch.setattr(hearing, "MOST_IN_MEMORY", most)
    monkeypatch.setattr(hearing, "BLOCK_SAMPLES", 5000)
    recording = open_recording(write(tmp_path / name, voice("owl", 3)))
    cuts, views = [Cut(), Cut(0.2, 0.9), Cut(0.5, 0.6), Cut(1, 2.5), Cut(1.5), Cut(2.8, 3.01)], [PLAIN, View(0.5)]
    for cut, sound in zip(cuts, sounds_of(recording, cuts, context=True), strict=True):
        expected = [embed_span(ENCODER, recording, cut.start, cut.end or 3, view)[0] for view in views]
        np.testing.assert_allclose(hear(ENCODER, views, sound, cut).vectors[0], expected, atol=1e-2)


def test_an_overlay_lies_where_and_as_loud_as_asked():
    noise = voice("quiet", 2)[:, None]
    added = (Overlay(voice("owl", 0.5, rate=48000), 48000, 10.0, 1.0)(noise, RATE) - noise + noise.mean())[:, 0]
    assert np.abs(added[: round(1.5 * RATE)]).max() < 1e-6
    assert 10 * np.log10(added[-RATE // 2 :].var() / noise.var()) == pytest.approx(10, abs=0.3)
