import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sounds import chirps, in_noise

import wildear
from wildear.denoising.mask import MaskDenoiser
from wildear.denoising.protocol import denoise_channel
from wildear.models import session
from wildear.models.catalogue import DEFAULT_FOLDER

seeded = settings(derandomize=True, database=None, deadline=None)


@settings(seeded, max_examples=30)
@given(st.sampled_from(["default", "gate"]), st.integers(100, 500_000), st.integers(1, 20_000), st.integers(1, 3))
def test_any_rate_length_and_channels_are_kept(model, rate, frames, channels):
    cleaned = wildear.denoise(np.random.default_rng(frames).normal(size=(frames, channels)), rate, model=model)
    assert cleaned.shape == (frames, channels) and np.isfinite(cleaned).all()


@settings(seeded, max_examples=6)
@given(st.integers(26, 60), st.integers(125_000, 200_000), st.integers(1, 3))
def test_block_size_and_threads_change_nothing(block_steps, frames, threads):
    noisy = in_noise(chirps(8000, 25))[:frames]
    blocked = denoise_channel(MaskDenoiser(DEFAULT_FOLDER, block_steps=block_steps), noisy, 8000, threads=threads)
    np.testing.assert_allclose(blocked, wildear.denoise(noisy, 8000), atol=1e-5)


def test_a_device_that_is_not_there_is_named(monkeypatch):
    monkeypatch.setattr(session, "_cuda_works", lambda: False)
    assert session.resolve_device("auto") == "cpu"
    with pytest.raises(wildear.WildearError, match="choose from auto, cpu, cuda"):
        wildear.load_denoiser(device="gpu")
    with pytest.raises(wildear.WildearError, match="cannot use a GPU"):
        wildear.denoise(chirps(8000), 8000, model=wildear.load_denoiser(device="cuda"))


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_a_gpu_build_without_a_gpu_is_not_taken_for_one(monkeypatch):
    import onnxruntime

    if session.CUDA in onnxruntime.get_available_providers():
        pytest.skip("needs the CPU build")
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [session.CUDA, "CPUExecutionProvider"])
    assert not session._cuda_works.__wrapped__()
