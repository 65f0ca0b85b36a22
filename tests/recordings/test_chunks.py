import contextlib
import io
import warnings
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from recordings.builders import MOTH_COMMENT, bext, chunk, comment, fmt, guan, riff, steps, wamd
from recordings.writing import write_like

from wildear.errors import WildearError
from wildear.recordings.chunks import read_layout
from wildear.recordings.reader import open_recording
from wildear.recordings.timeline import read_timeline
from wildear.recordings.writer import read_note

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)
AUDIO = steps().tobytes()
metadata = st.lists(
    st.tuples(st.sampled_from([b"LIST", b"guan", b"wamd", b"bext", b"iXML"]), st.binary(max_size=60)), max_size=4
)


def contents(data):
    file = io.BytesIO(data)
    layout = read_layout(file)
    return [(each.name, each.read(file)) for each in layout.chunks], layout.damage


@seeded
@given(metadata, metadata, st.booleans(), st.integers(0, 2**32 - 1))
def test_chunks_are_found_with_or_without_padding_whatever_the_outer_length(before, after, pad, outer):
    chunks = [(b"fmt ", fmt()[8:]), *before, (b"data", AUDIO), *after]
    assert contents(riff(*(chunk(*each, pad=pad) for each in chunks), size=outer)) == (chunks, None)


@seeded
@given(metadata, st.integers(0, len(AUDIO) - 1024) | st.integers(len(AUDIO) + 400, 2**32 - 1))
def test_a_wrong_data_length_loses_neither_audio_nor_later_metadata(after, declared):
    found, damage = contents(riff(fmt(), chunk(b"data", AUDIO, size=declared), *(chunk(*each) for each in after)))
    assert found[1:] == [(b"data", AUDIO), *after]
    assert f"{declared:,} bytes" in damage


@seeded
@given(st.integers(0, 2**32 - 1), st.booleans())
def test_a_wrong_metadata_length_never_hides_the_audio(size, first):
    bad, data = chunk(b"iXML", b"<metadata>some data here</metadata> ", size=size), chunk(b"data", AUDIO)
    found, _ = contents(riff(fmt(), bad, data) if first else riff(fmt(), data, bad))
    assert (b"data", AUDIO) in found


@seeded
@given(st.lists(st.binary(max_size=12) | st.sampled_from([b"data", b"fmt ", b"ds64", b"LIST", b"\4\0\0\0", bytes(4)])))
def test_any_bytes_give_ordered_chunks_inside_the_file(parts):
    data = riff(*parts)
    chunks = read_layout(io.BytesIO(data)).chunks
    assert all(each.end <= len(data) for each in chunks)
    assert all(one.end < other.start for one, other in pairwise(chunks))


@seeded
@given(
    st.dictionaries(st.integers(0, 47) | st.integers(0, 1400), st.integers(0, 255), max_size=5), st.integers(0, 1400)
)
def test_a_mangled_file_works_or_gives_a_plain_error(tmp_path_factory, changes, cut):
    tail = guan("TE:10", "Timestamp:2020-01-02T03:04:05Z") + wamd({5: b"2020-01-02 03:04:05", 15: b"\n\0"})
    data = bytearray(riff(fmt(), comment(MOTH_COMMENT), bext(), chunk(b"data", AUDIO[:300]), tail))
    for position, value in changes.items():
        data[position] = value
    source, copy = (tmp_path_factory.getbasetemp() / name for name in ("mangled.wav", "copy.wav"))
    source.write_bytes(data[: len(data) - cut * (cut % 2)])
    with warnings.catch_warnings(action="ignore"), contextlib.suppress(WildearError):
        recording = open_recording(source)
        assert read_timeline(recording).duration > 0
        write_like(recording, copy, recording.blocks(100), note="model")
        assert (open_recording(copy).frames, read_note(copy)) == (recording.frames, "model")


@pytest.mark.parametrize("tail", [bytes(5000), b"TAG" + b"x" * 125, b"ID3\3" + b"x" * 5000, b"abcd\0\0\x20\x36xyz"])
def test_padding_and_appended_tags_are_not_taken_for_audio(tail):
    found, damage = contents(riff(fmt(), chunk(b"data", AUDIO)) + tail)
    assert (found[1], damage) == ((b"data", AUDIO), None)


@pytest.mark.parametrize("missing", [2, 6, 100, 1000])
def test_a_data_length_that_is_a_little_short_is_recovered(missing):
    found, damage = contents(riff(fmt(), chunk(b"data", AUDIO, size=len(AUDIO) - missing)))
    assert found[1] == (b"data", AUDIO) and damage


def test_a_few_stray_bytes_past_the_declared_end_are_left_out_with_a_remark():
    found, damage = contents(riff(fmt(), chunk(b"data", AUDIO)) + b"\r\n")
    assert found[1] == (b"data", AUDIO) and "2 stray" in damage
