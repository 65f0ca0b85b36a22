import numpy as np
import pytest

from wildear.recordings.writer import write_audio


@pytest.fixture
def sources(tmp_path):
    """Two scenes, with calls shorter and longer than 4 s and noise shorter and longer than the calls."""
    folder, random = tmp_path / "sources", np.random.default_rng(0)
    for name, seconds, rate in [
        ("land/a", 1, 8000),
        ("land/b", 4.5, 22_050),
        ("land/=c", 2, 16_000),
        ("sea/d", 1, 8000),
    ]:
        time = np.arange(int(seconds * rate)) / rate
        swell = np.sin(np.pi * np.clip(time / 0.4 - 1, 0, 1)) ** 2
        write_audio(folder / "clean" / f"{name}.flac", 0.3 * swell * np.sin(2 * np.pi * 1000 * time), rate)
    for name, seconds, rate in [("land/rain", 2, 16_000), ("land/wind", 6, 16_000), ("sea/ship", 10, 8000)]:
        write_audio(folder / "noise" / f"{name}.wav", random.normal(0, 0.1, seconds * rate), rate)
    return folder
