"""Headers that claim absurd sizes, and parsers given any bytes."""

import contextlib
import io
import struct
import tracemalloc
import warnings

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st
from recordings.builders import chunk, fmt, riff, sound, steps
from recordings.writing import write_like

from wildear.errors import WildearError
from wildear.recordings import chunks, flac, ogg
from wildear.recordings.reader import open_recording
from wildear.recordings.timeline import read_timeline
from wildear.recordings.writer import read_note

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)
DATA = chunk(b"data", steps(40_000).tobytes())
MEMORY_CAP = 32 << 20


def as_bytes(container, encoding="PCM_16", channels=1):
    file = io.BytesIO()
    soundfile.write(file, sound(2000, channels), 16000, encoding, format=container)
    return file.getvalue()


@contextlib.contextmanager
def memory_capped():
    tracemalloc.start()
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
        assert tracemalloc.get_traced_memory()[1] < MEMORY_CAP
    finally:
        tracemalloc.stop()


def read_all(path):
    read_note(path)
    recording = open_recording(path)
    read_timeline(recording)
    return recording.read()


def with_flac_length(frames):
    data = bytearray(as_bytes("FLAC"))
    data[21:26] = (data[21] >> 4 << 36 | frames).to_bytes(5, "big")
    return bytes(data)


REFUSED = {
    "30,000 channels": riff(fmt(channels=30_000), DATA),
    "2,000,000,000 Hz": riff(fmt(2_000_000_000), DATA),
    "rate of 1 Hz": riff(fmt(1), DATA),
    "leads to no audio": riff(fmt(), chunk(b"JUNK", b"") * 500_000),
    "not audio|no audio": b"fLaC" + bytes(4_000_000),
}
ENORMOUS = chunk(b"ds64", struct.pack("<QQQI", 2**63, 2**63, 2**62, 0))
SURVIVED = {
    "RF64 of exabytes": (b"RF64" + riff(ENORMOUS, fmt(), chunk(b"data", DATA[8:], size=2**32 - 1))[4:], 40_000),
    "FLAC of weeks": (with_flac_length(2**36 - 1), 2000),
    "endless list": (riff(fmt(), DATA, chunk(b"LIST", b"INFO" + bytes(4_000_000))), 40_000),
    "endless GUANO": (riff(fmt(), DATA, chunk(b"guan", b"a:\n" * 1_000_000)), 40_000),
    "endless chunks": (riff(fmt(), DATA, chunk(b"JUNK", b"") * 500_000), 40_000),
}


@pytest.mark.parametrize("reason", REFUSED)
def test_absurd_headers_are_refused_in_little_memory(tmp_path, reason):
    (tmp_path / "a.wav").write_bytes(REFUSED[reason])
    with memory_capped(), pytest.raises(WildearError, match=reason):
        read_all(tmp_path / "a.wav")


@pytest.mark.parametrize("name", SURVIVED)
def test_absurd_lengths_give_the_sound_that_is_there_in_little_memory(tmp_path, name):
    data, frames = SURVIVED[name]
    (tmp_path / "a.wav").write_bytes(data)
    with memory_capped():
        assert len(read_all(tmp_path / "a.wav")) == frames


def test_the_search_for_closing_metadata_reads_each_header_a_few_times():
    class Counted(io.BytesIO):
        reads = 0

        def read(self, size):
            self.reads += 1
            return super().read(size)

    file = Counted(riff(fmt(), chunk(b"data", chunk(b"JUNK", b"") * 2000 + b"\xff" * 9, size=2**31)))
    chunks.read_layout(file)
    assert file.reads < 3 * 2000


@seeded
@given(st.binary(max_size=200))
def test_flac_and_ogg_parsers_take_any_bytes(data):
    blocks = flac.read_blocks(io.BytesIO(flac.MAGIC + data))
    assert sum(4 + len(block.body) for block in blocks) <= len(data)
    assert len(flac.read_tags([flac.Block(flac.COMMENTS, data)])) <= len(data) // 4
    assert ogg.check_pages(io.BytesIO(ogg.MAGIC + b"\1" + data)).damage


@seeded
@given(st.lists(st.tuples(st.text("ABCabc_ "), st.text())))
def test_flac_tags_round_trip(tags):
    assert flac.read_tags(flac.read_blocks(io.BytesIO(flac.pack_blocks([flac.pack_tags(tags)])))) == tags


@seeded
@given(
    st.sampled_from(["AIFF", "RF64", "WAVEX"]), st.dictionaries(st.integers(4, 110), st.integers(0, 255), max_size=4)
)
def test_a_mangled_header_works_or_gives_a_plain_error(tmp_path_factory, container, changes):
    data = bytearray(as_bytes(container))
    for position, value in changes.items():
        data[position] = value
    path = tmp_path_factory.getbasetemp() / "mangled.aif"
    path.write_bytes(data)
    with memory_capped(), contextlib.suppress(WildearError):
        assert len(read_all(path)) == open_recording(path).frames


@seeded
@given(
    st.sampled_from(["WAV", "AIFF", "FLAC"]),
    st.sampled_from(["PCM_16", "PCM_24"]),
    st.integers(1, 4),
    st.integers(5, 3000),
)
def test_block_size_changes_neither_what_is_read_nor_what_is_written(
    tmp_path_factory, container, encoding, channels, size
):
    source, copy = (tmp_path_factory.getbasetemp() / f"{name}.{container.lower()}" for name in ("source", "blocks"))
    source.write_bytes(as_bytes(container, encoding, channels))
    recording = open_recording(source)
    write_like(recording, copy, recording.blocks(size), note="copy")
    assert np.array_equal(soundfile.read(copy)[0], soundfile.read(source)[0])
