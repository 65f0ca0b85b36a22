import os
import struct
import subprocess
import sys
from pathlib import PurePosixPath

import av
import guano
import numpy as np
import pytest
import soundfile as sf
from recordings.builders import (
    MOTH_COMMENT,
    TRIGGERED_COMMENT,
    bext,
    chunk,
    comment,
    encode,
    guan,
    marker,
    riff,
    sound,
    steps,
    triggered,
    wamd,
    wav,
)
from recordings.writing import write_like

from wildear.errors import WildearError, WildearWarning
from wildear.recordings.encoders import chunked
from wildear.recordings.reader import open_recording
from wildear.recordings.timeline import read_timeline
from wildear.recordings.writer import output_name, read_note, write_audio, writing_like

pytestmark = pytest.mark.filterwarnings("error")

FORMATS = [
    *(("a.wav", "WAV", each) for each in ("PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE")),
    *(("a.aiff", "AIFF", each) for each in ("PCM_S8", "PCM_16", "PCM_24", "FLOAT")),
    *(("a.flac", "FLAC", each) for each in ("PCM_S8", "PCM_16", "PCM_24")),
    ("a.WAV", "WAVEX", "PCM_24"),
    ("a.wav", "RF64", "FLOAT"),
]


def copy(source, *, note="model é", size=1000, change=lambda block: block):
    recording = open_recording(source)
    path = source.parent / "out" / output_name(PurePosixPath(source.name))
    write_like(recording, path, map(change, recording.blocks(size)), note=note)
    return path


def ffmpeg_tags(path):
    with av.open(str(path)) as container:
        return {key.lower(): value for key, value in container.metadata.items()}


def test_output_names():
    names = [str(output_name(PurePosixPath(name))) for name in ("x/a.WAV", "a.flac", "x/a.MP3", "a.m4a")]
    assert names == ["x/a.WAV", "a.flac", "x/a.MP3.flac", "a.m4a.flac"]


@pytest.mark.parametrize(("name", "container", "encoding"), FORMATS)
def test_format_samples_and_comment_survive_and_a_new_note_replaces_the_old(tmp_path, name, container, encoding):
    with sf.SoundFile(tmp_path / name, "w", 312_500, 3, encoding, format=container) as file:
        file.comment = "Dawn chorus"
        file.write(sound(4001, 3))
    path = copy(tmp_path / name)
    with sf.SoundFile(path) as file:
        assert (file.format, file.subtype, file.samplerate) == (container, encoding, 312_500)
        assert file.comment == "Dawn chorus"
        np.testing.assert_array_equal(file.read(dtype="float32"), sf.read(tmp_path / name, dtype="float32")[0])
    assert (read_note(tmp_path / name), read_note(path)) == (None, "model é")
    assert b"PEAK" not in path.read_bytes()
    assert read_note(copy(path, note="other\nmodel")) == "other model"
    assert copy(path, size=333).read_bytes() == path.read_bytes()


@pytest.mark.parametrize(
    ("name", "encoding", "bits"),
    [
        ("a.wav", "PCM_U8", 8),
        ("a.wav", "PCM_16", 16),
        ("a.aiff", "PCM_24", 24),
        ("a.wav", "PCM_32", 32),
        ("a.flac", "PCM_16", 16),
    ],
)
def test_rounding_is_to_the_nearest_step_and_clipping_never_wraps(tmp_path, name, encoding, bits):
    full = 2 ** (bits - 1)
    samples = np.array([0.4 / full, 0.6 / full, -0.4 / full, -0.6 / full, 1, -1, 2, -2])
    with pytest.warns(WildearWarning, match="6.0 dB over full scale"):
        write_audio(tmp_path / name, samples, 8000, encoding=encoding)
    assert (sf.read(tmp_path / name)[0] * full).tolist() == [0, 1, 0, -1, full - 1, -full, full - 1, -full]


@pytest.mark.parametrize("name", ["a.wav", "a.aiff"])
def test_floats_are_not_clipped(tmp_path, name):
    write_audio(tmp_path / name, 9 * sound(100, 2), 44100, encoding="FLOAT", note="clip")
    samples, rate = sf.read(tmp_path / name, dtype="float32")
    np.testing.assert_array_equal(samples, 9 * sound(100, 2))
    assert (rate, read_note(tmp_path / name)) == (44100, "clip")


def test_recorder_chunks_stay_byte_for_byte_and_the_header_does_not_move(tmp_path):
    after = [guan("Note:é"), wamd({1: b"SM4"}), bext(), chunk(b"iXML", b"<a/>\n"), chunk(b"cue ", bytes(28))]
    source = wav(tmp_path / "a.wav", before=comment(MOTH_COMMENT), after=b"".join(after) + chunk(b"MD5 ", bytes(16)))
    path = copy(source)
    written = path.read_bytes()
    assert written[8:].startswith(source.read_bytes()[8:-24]) and b"MD5 " not in written
    assert struct.unpack_from("<I", written, 4) == (len(written) - 8,)
    assert guano.GuanoFile(str(path))["Note"] == "é"
    assert (ffmpeg_tags(path)["comment"], ffmpeg_tags(path)["encoder"]) == (MOTH_COMMENT, "wildear: model é")


def test_stale_loudness_is_blanked(tmp_path):
    written = copy(wav(tmp_path / "a.wav", before=bext(version=2))).read_bytes()
    assert bext(version=2).replace(b"\x11" * 10, b"\xff\x7f" * 5) in written


def test_channel_mask_and_valid_bits(tmp_path):
    guid = bytes.fromhex("0100000000001000800000aa00389b71")
    description = chunk(b"fmt ", struct.pack("<HHIIHHHHI", 0xFFFE, 2, 8000, 48000, 6, 24, 22, 20, 0x30) + guid)
    (tmp_path / "a.wav").write_bytes(riff(description, chunk(b"data", bytes(600))))
    path = copy(tmp_path / "a.wav", change=lambda block: block + np.float32(25 / 2**23))
    assert description in path.read_bytes()
    assert set((sf.read(path)[0] * 2**23).flat) == {32}


def test_a_recovered_file_is_written_whole(tmp_path):
    with pytest.warns(WildearWarning):
        path = copy(wav(tmp_path / "a.wav", size=0))
    np.testing.assert_array_equal(sf.read(path, dtype="int16")[0], steps())


def test_flac_keeps_any_tag_and_its_other_blocks(tmp_path):
    tags = {"SensorUid": "007", "RecordingStart": "2020-01-02T03:04:05+1000", "REPLAYGAIN_TRACK_GAIN": "3 dB"}
    data = encode(tmp_path / "a.flac", sound(), 16000, "flac", tags=tags).read_bytes()
    application = b"\2\0\0\x08testbody"
    (tmp_path / "a.flac").write_bytes(data[:42] + application + data[42:])
    path = copy(tmp_path / "a.flac")
    kept = ffmpeg_tags(path)
    assert (kept["sensoruid"], kept["wildear"]) == ("007", "model é") and "replaygain_track_gain" not in kept
    assert application in path.read_bytes()
    assert read_timeline(open_recording(path)).start.time.isoformat() == "2020-01-02T03:04:05+10:00"


@pytest.mark.parametrize(("name", "codec"), [("a.mp3", "mp3"), ("a.m4a", "aac"), ("a.opus", "libopus")])
def test_lossy_input_becomes_flac_with_its_tags(tmp_path, name, codec):
    source = encode(tmp_path / name, sound(9000, 2), 16000, codec, tags={"title": "Grive à dos olive"})
    path = copy(source)
    assert (path.name, sf.info(path).subtype) == (f"{name}.flac", "PCM_24")
    assert ffmpeg_tags(path)["title"] == "Grive à dos olive"
    np.testing.assert_allclose(sf.read(path)[0], open_recording(source).read(), atol=2**-23)


@pytest.mark.parametrize(("name", "codec"), [("a.mp3", "mp3"), ("a.m4a", "aac")])
def test_a_tag_that_is_not_utf8_costs_one_letter(tmp_path, name, codec):
    source = encode(tmp_path / name, sound(9000), 16000, codec, tags={"title": "Grive à dos"})
    source.write_bytes(source.read_bytes().replace("à d".encode(), "à  d".encode("latin-1")))
    assert ffmpeg_tags(copy(source))["title"] == "Grive \ufffd  dos"


@pytest.mark.parametrize(
    ("name", "container", "encoding", "written"),
    [("a.wav", "WAV", "ULAW", "PCM_16"), ("a.aiff", "AIFF", "ALAW", "PCM_16"), ("a.wav", "MP3", None, "PCM_24")],
)
def test_a_change_of_encoding_is_announced(tmp_path, name, container, encoding, written):
    sf.write(tmp_path / name, sound(), 16000, encoding, format=container)
    with pytest.warns(WildearWarning, match=f"written as {written}"):
        path = copy(tmp_path / name)
    assert sf.info(path).subtype == written
    np.testing.assert_allclose(sf.read(path, always_2d=True)[0], open_recording(tmp_path / name).read(), atol=2**-23)


@pytest.mark.parametrize("outgrows_riff", [False, True])
@pytest.mark.parametrize("dropped", [b"", chunk(b"PEAK", bytes(16))])
def test_gap_markers_pass_through_aligned(tmp_path, monkeypatch, dropped, outgrows_riff):
    if outgrows_riff:
        monkeypatch.setattr(chunked, "LARGEST_RIFF", 5000)
    source = triggered(tmp_path / "a.wav", {3: 704, 9: 2**31 + 5}, before=comment(TRIGGERED_COMMENT) + dropped)
    path = copy(source, size=100, change=lambda block: np.full_like(block, 0.25))
    written = path.read_bytes()
    assert [written.index(marker(count)) % 512 for count in (704, 2**31 + 5)] == [0, 0]
    assert read_timeline(open_recording(path)) == read_timeline(open_recording(source))
    assert sf.info(path).format == ("RF64" if outgrows_riff else "WAV")
    assert np.count_nonzero(sf.read(path)[0] == 0.25) == 4000 - 512


def test_new_samples_cannot_invent_a_gap(tmp_path):
    lookalike = open_recording(triggered(tmp_path / "b.wav", {5: 99})).read()
    write_like(open_recording(triggered(tmp_path / "a.wav", {})), tmp_path / "c.wav", [lookalike], note="")
    assert not read_timeline(open_recording(tmp_path / "c.wav")).gaps


@pytest.mark.parametrize("name", ["b.wav", "b.flac"])
@pytest.mark.parametrize(
    ("blocks", "message"), [([sound(3999)], "3,999 frames"), ([sound(3999), sound(1) * np.nan], "NaN")]
)
def test_bad_samples_leave_the_old_file_alone(tmp_path, name, blocks, message):
    (tmp_path / name).write_bytes(b"old")
    with pytest.raises(WildearError, match=message):
        write_like(open_recording(wav(tmp_path / "a.wav")), tmp_path / name, blocks, note="")
    assert (tmp_path / name).read_bytes() == b"old" and len(list(tmp_path.iterdir())) == 2


def test_two_files_are_filled_in_one_pass(tmp_path):
    recording = open_recording(wav(tmp_path / "a.wav"))
    with (
        writing_like(recording, tmp_path / "b.wav", note="") as same,
        writing_like(recording, tmp_path / "c.wav", note="") as inverted,
    ):
        for block in recording.blocks(999):
            same(block)
            inverted(-block)
    np.testing.assert_array_equal(sf.read(tmp_path / "b.wav", dtype="int16")[0], steps())
    np.testing.assert_array_equal(sf.read(tmp_path / "c.wav", dtype="int16")[0], -steps())


def test_an_input_is_never_replaced(tmp_path):
    recording = open_recording(wav(tmp_path / "a.wav"))
    with pytest.raises(WildearError, match="the recording itself"):
        write_like(recording, tmp_path / ".." / tmp_path.name / "a.wav", recording.blocks(99), note="")


@pytest.mark.skipif(os.name == "nt", reason="imitates a full disk with a POSIX limit")
@pytest.mark.parametrize("name", ["a.wav", "a.flac"])
def test_a_full_disk_leaves_no_file(tmp_path, name):
    script = """
import pathlib, resource, sys, numpy
from wildear.errors import WildearError
from wildear.recordings.writer import write_audio
path, samples = pathlib.Path(sys.argv[1]), numpy.random.default_rng(0).uniform(-1, 1, 30000)
write_audio(path, samples, 16000)
size = path.stat().st_size
path.unlink()
for limit in (size - 1, size // 2, 50, 0):
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    try:
        write_audio(path, samples, 16000)
    except WildearError as error:
        print(error)
"""
    printed = subprocess.check_output([sys.executable, "-B", "-c", script, tmp_path / name], text=True)
    assert printed.count(f"{name} cannot be written") == 4
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "samples", "encoding", "message"),
    [
        ("a.mp3", sound(), "PCM_16", "end it with"),
        ("a.flac", sound(), "FLOAT", "choose one of"),
        ("a.flac", sound(10, 9), "PCM_16", "9 channel"),
        ("a.wav", sound().T, "PCM_16", r"\(frames, channels\)"),
        ("a.wav", steps(), "PCM_16", "give floats"),
    ],
)
def test_impossible_clips_are_refused(tmp_path, name, samples, encoding, message):
    with pytest.raises(WildearError, match=message):
        write_audio(tmp_path / name, samples, 16000, encoding=encoding)
    assert not list(tmp_path.iterdir())


def test_what_is_not_audio_has_no_note(tmp_path):
    (tmp_path / "a.wav").write_text("wildear: model")
    assert [read_note(path) for path in (tmp_path / "a.wav", tmp_path / "missing.wav", tmp_path)] == [None] * 3
