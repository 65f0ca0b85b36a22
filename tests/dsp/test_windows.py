import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wildear.dsp.windows import cut_windows


def cut(frames, length, hop, block, **options):
    sound = np.arange(frames, dtype=np.float32)[:, None]
    blocks = [sound[:0], *(sound[start : start + block] for start in range(0, frames, block)), sound[:0]]
    windows = list(cut_windows(blocks, length, hop, **options))
    for start, samples in windows:
        np.testing.assert_array_equal(samples, sound[start : start + len(samples)])
    return [(start, len(samples)) for start, samples in windows]


@pytest.mark.parametrize(
    ("frames", "hop", "expected"),
    [
        (0, 4, []),
        (1, 4, [(0, 1)]),
        (8, 4, [(0, 4), (4, 4)]),
        (9, 4, [(0, 4), (4, 4), (8, 1)]),
        (8, 2, [(0, 4), (2, 4), (4, 4)]),
        (9, 2, [(0, 4), (2, 4), (4, 4), (6, 3)]),
        (10, 10, [(0, 4)]),
        (12, 10, [(0, 4), (10, 2)]),
    ],
)
def test_windows_lie_on_a_grid_and_reach_the_end(frames, hop, expected):
    assert cut(frames, 4, hop, block=3) == expected


def test_the_last_window_can_be_moved_back():
    assert cut(9, 4, 4, block=2, whole_last=True) == [(0, 4), (4, 4), (5, 4)]
    assert cut(3, 4, 4, block=2, whole_last=True) == [(0, 3)]


@settings(max_examples=40, deadline=None)
@given(st.integers(1, 60), st.integers(1, 20), st.floats(1, 25), st.integers(1, 30), st.booleans())
def test_blocks_change_nothing(frames, length, hop, block, whole_last):
    assert cut(frames, length, hop, block, whole_last=whole_last) == cut(frames, length, hop, 60, whole_last=whole_last)


@pytest.mark.parametrize("overlap", [0.1, 0.33, 0.9])
def test_a_fractional_hop_keeps_lengths_equal_and_does_not_drift(overlap):
    hop = (1 - overlap) * 22_050
    *whole, last = cut(200_000, 22_050, hop, block=9999, whole_last=True)
    assert {length for _, length in [*whole, last]} == {22_050}
    assert all(abs(start - number * hop) <= 0.5 for number, (start, _) in enumerate(whole))
