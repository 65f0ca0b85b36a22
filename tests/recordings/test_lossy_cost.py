"""A lossy file tells its length and its places only by being decoded, which must not happen again and again."""

import av
import numpy as np
import pytest
from recordings.builders import encode, sound

import wildear
from wildear.recordings.decoders import ffmpeg
from wildear.recordings.reader import open_recording

RATE, SECONDS = 16000, 30
KINDS = {
    "plain.mp3": ("mp3", {"write_xing": "0"}, {"b": "32k"}),
    "variable.mp3": ("mp3", {}, {"flags": "+qscale", "global_quality": "236"}),
    "a.m4a": ("aac", {}, {"aac_pns": "0", "aac_coder": "fast"}),
    "a.aac": ("aac", {}, {"aac_pns": "0", "aac_coder": "fast"}),
}


def written(folder, name, seconds=SECONDS):
    codec, options, codec_options = KINDS[name]
    return encode(folder / name, sound(seconds * RATE), RATE, codec, options=options, codec_options=codec_options)


@pytest.fixture
def demuxed(monkeypatch):
    """Grows with every packet that is read from a file."""
    packets, demux = [], ffmpeg._demux
    monkeypatch.setattr(ffmpeg, "_demux", lambda container: (packets.append(1) or each for each in demux(container)))
    return packets


@pytest.mark.parametrize("name", KINDS)
def test_a_late_call_is_read_without_passing_all_before_it(tmp_path, demuxed, name):
    recording = open_recording(written(tmp_path, name))
    whole = recording.read()
    for start in (0, 2.5, 7.01, 21.3, recording.duration - 0.25):
        demuxed.clear()
        first = round(start * RATE)
        np.testing.assert_allclose(recording.read(start, start + 0.5), whole[first : first + RATE // 2], atol=1e-6)
        assert len(demuxed) < 80


@pytest.mark.parametrize("is_joined", [False, True])
def test_places_stay_true_after_damage_or_a_second_header(tmp_path, is_joined):
    path = written(tmp_path, "variable.mp3", seconds=6)
    data = path.read_bytes()
    path.write_bytes(data + data if is_joined else data[:9000] + np.random.default_rng(0).bytes(3000) + data[2000:])
    recording = open_recording(path, quiet=True)
    whole = recording.read()
    for first in range(0, len(whole), 3000):
        np.testing.assert_allclose(
            recording.read(first / RATE, (first + 8000) / RATE), whole[first : first + 8000], atol=1e-6
        )


def test_denoising_decodes_an_mp3_once(tmp_path, demuxed, monkeypatch):
    monkeypatch.setattr("wildear.survey.local.is_uncompressed", lambda path: True)  # stay in this process
    path = written(tmp_path, "plain.mp3", seconds=3)
    assert list(wildear.denoise_files(path, tmp_path / "out")["status"]) == ["done"]
    with av.open(str(path)) as container:
        assert len(demuxed) < 1.2 * len(list(container.demux()))
