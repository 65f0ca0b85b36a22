import pickle
import struct
import subprocess
import sys

import numpy as np
import pytest
import soundfile as sf
from recordings.builders import chunk, encode, ffmpeg_frames, fmt, guan, riff, sound, steps, wav

from wildear.errors import WildearError, WildearWarning
from wildear.recordings.reader import open_recording

pytestmark = pytest.mark.filterwarnings("error")

FORMATS = [
    *(("WAV", each) for each in ("PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW", "IMA_ADPCM")),
    *(("AIFF", each) for each in ("PCM_S8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "ALAW")),
    *(("FLAC", each) for each in ("PCM_S8", "PCM_16", "PCM_24")),
    ("WAVEX", "PCM_24"),
    ("RF64", "PCM_16"),
    ("OGG", "VORBIS"),
    ("OGG", "OPUS"),
    ("MP3", "MPEG_LAYER_III"),
]


def whole(recording, size=777):
    return np.concatenate(list(recording.blocks(size)))


@pytest.mark.parametrize(("container", "encoding"), FORMATS)
def test_every_format_reads_as_libsndfile_does_whatever_its_name(tmp_path, container, encoding):
    sf.write(tmp_path / "a.wav", sound(64001, 2), 16000, encoding, format=container)
    with (tmp_path / "a.wav").open("rb") as file:
        expected = sf.read(file, dtype="float32")[0]
    recording = pickle.loads(pickle.dumps(open_recording(tmp_path / "a.wav")))
    assert (recording.container, recording.encoding) == (container, encoding)
    assert (recording.rate, recording.channels, recording.frames) == (16000, 2, len(expected))
    assert recording.lossy == (not encoding.startswith(("PCM", "FLOAT", "DOUBLE")))
    blocks = list(recording.blocks(777))
    assert {len(block) for block in blocks[:-1]} == {777} and blocks[0].dtype == np.float32
    np.testing.assert_allclose(np.concatenate(blocks), expected, atol=1e-5 * recording.lossy)
    np.testing.assert_allclose(recording.read(3.1, 3.3), expected[49600:52800], atol=2e-3 * recording.lossy)
    assert len(recording.read(3.5, 99)) == len(expected) - 56000
    assert recording.read(50).shape == (0, 2)


@pytest.mark.parametrize(("rate", "channels", "frames"), [(1000, 1, 1), (500_000, 12, 300)])
def test_extremes(tmp_path, rate, channels, frames):
    sf.write(tmp_path / "é.wav", sound(frames, channels), rate, "FLOAT")
    recording = open_recording(tmp_path / "é.wav")
    assert recording.duration == frames / rate
    np.testing.assert_array_equal(recording.read(), sound(frames, channels))


def test_m4a_reads_and_seeks(tmp_path):
    samples = sound(80000, 2)
    # Noise substitution is random, so with it a seek would match only in spectrum.
    recording = open_recording(encode(tmp_path / "a.m4a", samples, 16000, "aac", codec_options={"aac_pns": "0"}))
    assert (recording.container, recording.lossy, recording.frames) == ("M4A", True, ffmpeg_frames(recording.path))
    decoded = whole(recording)
    assert np.std(decoded[: len(samples)] - samples) < 0.03
    np.testing.assert_allclose(recording.read(4, 4.5), decoded[64000:72000], atol=1e-6)


@pytest.mark.parametrize("id3", ["0", "3"])
@pytest.mark.parametrize("xing", ["0", "1"])
@pytest.mark.parametrize("bit_rate", [{"b": "64k"}, {"flags": "+qscale", "global_quality": "236"}])
def test_mp3_has_its_decoded_length(tmp_path, id3, xing, bit_rate):
    samples = sound(48000)
    samples[8000:] = 0  # so that the first frame's bit rate misleads
    options = {"id3v2_version": id3, "write_xing": xing}
    path = encode(tmp_path / "a.mp3", samples, 16000, "mp3", options=options, codec_options=bit_rate)
    assert open_recording(path).frames == len(whole(open_recording(path))) == ffmpeg_frames(path) >= 48000


def bare_mp3(folder, samples, rate, **codec_options):
    options = {"id3v2_version": "0", "write_xing": "0"}
    return encode(folder / f"{rate}.mp3", samples, rate, "mp3", options=options, codec_options=codec_options)


def test_mp3_inside_a_wav_is_read_to_its_end(tmp_path):
    samples = sound(48000)
    samples[8000:] = 0  # so that the first frame's bit rate misleads
    bare = bare_mp3(tmp_path, samples, 16000, flags="+qscale", global_quality="236")
    description = struct.pack("<HHIIHHHHIHHH", 0x55, 1, 16000, 4000, 1, 0, 12, 1, 2, 144, 1, 0)
    (tmp_path / "a.wav").write_bytes(riff(chunk(b"fmt ", description), chunk(b"data", bare.read_bytes())))
    np.testing.assert_array_equal(open_recording(tmp_path / "a.wav").read(), open_recording(bare).read())


def test_a_scrap_of_another_recording_is_damage_and_a_lasting_change_is_refused(tmp_path):
    own, other = (bare_mp3(tmp_path, sound(6 * rate), rate, b="32k") for rate in (16000, 24000))
    path, frames = tmp_path / "a.mp3", ffmpeg_frames(own)
    path.write_bytes(own.read_bytes() + other.read_bytes()[: 5 * 96] + own.read_bytes())  # five packets
    with pytest.warns(WildearWarning, match="damaged stretch"):
        assert len(whole(open_recording(path))) == 2 * frames
    path.write_bytes(own.read_bytes() + other.read_bytes())
    with pytest.raises(WildearError, match=r"changes its rate or channels at 6\.\d+ s"):
        whole(open_recording(path))


@pytest.mark.parametrize("size", [0, 2000, 999_999, 0xFFFFFFFF])
def test_a_wrong_wav_length_is_recovered_with_a_warning(tmp_path, size):
    with pytest.warns(WildearWarning, match=r"a\.wav: its header gives"):
        recording = open_recording(wav(tmp_path / "a.wav", size=size, after=guan("TE:10")))
    np.testing.assert_array_equal(recording.read()[:, 0] * 32768, steps())


@pytest.mark.parametrize("name", ["a.wav", "a.aiff", "a.flac", "a.ogg", "a.mp3"])
def test_a_file_cut_short_gives_what_is_there_with_a_warning(tmp_path, name):
    path = tmp_path / name
    sf.write(path, sound(160000), 16000)
    expected = whole(open_recording(path))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3 + 1])
    with pytest.warns(WildearWarning, match=name) as caught:
        recording = open_recording(path)
        decoded = whole(recording)
        assert 70000 < recording.frames == len(decoded) < 110000
    assert len(caught) == 1
    np.testing.assert_allclose(decoded[:-1200], expected[: len(decoded) - 1200], atol=1e-6)


@pytest.mark.parametrize("share", [0.15, 0.5])
@pytest.mark.parametrize("name", ["a.flac", "a.ogg", "a.mp3"])
def test_damage_in_the_middle_never_passes_unremarked(tmp_path, name, share):
    path = tmp_path / name
    sf.write(path, sound(160000), 16000)
    data = bytearray(path.read_bytes())
    start = int(share * len(data))
    data[start : start + 3000] = np.random.default_rng(0).bytes(3000)
    path.write_bytes(data)
    with pytest.raises((WildearError, WildearWarning), match=name):
        whole(open_recording(path))


def test_flac_of_unknown_length(tmp_path):
    path = tmp_path / "a.flac"
    sf.write(path, steps(200000), 16000)
    data = bytearray(path.read_bytes())
    data[22:26] = bytes(4)
    path.write_bytes(data)
    recording = open_recording(path)
    assert (recording.frames, recording.encoding, recording.lossy) == (200000, "PCM_16", False)
    np.testing.assert_array_equal(recording.read(11)[:, 0] * 32768, steps(200000)[176000:])


def test_chained_ogg_is_read_to_its_end(tmp_path):
    for name in ("1.ogg", "2.ogg"):
        sf.write(tmp_path / name, sound(16000), 16000)
    (tmp_path / "a.ogg").write_bytes((tmp_path / "1.ogg").read_bytes() + (tmp_path / "2.ogg").read_bytes())
    assert open_recording(tmp_path / "a.ogg").duration == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize("suffix", [".wav", ".flac", ".mp3", ".m4a", ".ogg"])
@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "is empty"),
        (b"<html>Not found</html>" * 50, "not audio|no audio"),
        (np.random.default_rng(0).bytes(5000), "not audio|no audio"),
        (b"ffconcat version 1.0\nfile good.wav\n", "not audio|no audio"),
        (b"fLaC\0\0", "not audio|no audio"),
        (b"OggS\0\2", "not audio|no audio"),
        (riff(fmt())[:30], "damaged header"),
        (riff(fmt(), b"data\0\0\0\0"), "no audio"),
        (riff(fmt(), b"data\0\0\0\0", guan()), "no audio"),
        (riff(fmt(0), b"data\2\0\0\0ab"), "rate of 0"),
    ],
    ids=lambda value: value if isinstance(value, str) else str(len(value)),
)
def test_unusable_files_are_named_with_a_reason(tmp_path, suffix, data, reason):
    wav(tmp_path / "good.wav")
    (tmp_path / f"bad{suffix}").write_bytes(data)
    with pytest.raises(WildearError, match=rf"bad{suffix} .*({reason})"):
        open_recording(tmp_path / f"bad{suffix}")


@pytest.mark.parametrize(("value", "encoding"), [(np.nan, "FLOAT"), (-np.inf, "FLOAT"), (1e300, "DOUBLE")])
def test_samples_that_are_not_finite_are_located(tmp_path, value, encoding):
    samples = np.zeros((16000, 2))
    samples[8000, 1] = value
    sf.write(tmp_path / "a.wav", samples, 16000, encoding)
    with pytest.raises(WildearError, match=r"a\.wav has a NaN or infinite sample at 0\.500 s"):
        whole(open_recording(tmp_path / "a.wav"))


def test_a_missing_file_and_a_backward_span(tmp_path):
    with pytest.raises(WildearError, match=r"a\.wav cannot be read"):
        open_recording(tmp_path / "a.wav")
    with pytest.raises(WildearError, match="start <= end"):
        open_recording(wav(tmp_path / "a.wav")).read(0.2, 0.1)


def test_wav_needs_no_heavy_library(tmp_path):
    script = """
import pathlib, sys
from wildear.recordings import reader, writer
recording = reader.open_recording(sys.argv[1])
with writer.writing_like(recording, recording.path.with_stem("b"), note="") as write:
    write(recording.read())
print(*{"av", "pandas", "scipy", "soundfile"} & set(sys.modules))
"""
    assert not subprocess.check_output([sys.executable, "-c", script, wav(tmp_path / "a.wav")]).strip()
