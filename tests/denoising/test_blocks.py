import tracemalloc

import numpy as np
import pytest

from wildear.denoising import blocks
from wildear.dsp.types import ArrayAudio


@pytest.mark.parametrize("length", [0, 1, 10, 11, 14, 20, 24, 25, 97])
@pytest.mark.parametrize(("reach", "piece_samples"), [(4, 6), (4, 1000), (13, 14)])
def test_each_block_gets_just_its_context_however_the_sound_is_read(monkeypatch, length, reach, piece_samples):
    monkeypatch.setattr(blocks, "PIECE_SAMPLES", piece_samples)
    samples, seen = np.arange(2 * length, dtype=np.float32).reshape(-1, 2), []

    def note(channel, keep):
        seen.append(channel.tolist())
        return channel[keep]

    results = blocks.in_blocks(ArrayAudio(samples, 8000), note, frames=10, reach=reach, threads=1)
    assert [frame for block in results for frame in block.tolist()] == samples.tolist()
    contexts = [samples[max(start - reach, 0) : start + 10 + reach] for start in range(0, length, 10)]
    assert seen == [channel for context in contexts for channel in context.T.tolist()]


def test_many_channels_take_little_more_than_a_block_in_and_a_block_out():
    channels, frames, reach = 16, 200_000, 50_000
    audio = ArrayAudio(np.broadcast_to(np.ones(channels, np.float32), (4 * frames, channels)), 48000)
    tracemalloc.start()
    for _ in blocks.in_blocks(audio, lambda samples, keep: samples[keep].copy(), frames=frames, reach=reach, threads=2):
        pass
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.3 * 4 * channels * (2 * frames + 2 * reach)
