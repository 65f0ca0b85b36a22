"""Peak memory of `wildear adapt` and its workers, with all of a small and of a large corpus in use.

    python benchmarks/training_memory.py 1 100

The corpus is one hour at 8 kHz under many names. A hundred hours need 6 GB of free disk.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile
from timing import time_command

from wildear.dsp.resampling import resample

EXAMPLE = Path(__file__).parents[1] / "examples/birds_10s.wav"
RATE = 8000


def main() -> None:
    samples, rate = soundfile.read(EXAMPLE, dtype="float32")
    for hours in map(int, sys.argv[1:]):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            (folder / "in").mkdir()
            soundfile.write(hour := folder / "hour.wav", np.resize(resample(samples, rate, RATE), 3600 * RATE), RATE)
            soundfile.write(noise := folder / "noise.wav", np.random.default_rng(0).normal(0, 0.1, 60 * RATE), RATE)
            for number in range(hours):
                (folder / f"in/{number}.wav").hardlink_to(hour)
            (recipe := folder / "recipe.toml").write_text('steps = [30]\nteacher = "none"\nselect_clear = false')
            seconds, peak_mb = time_command(
                "adapt", folder / "in", "-o", folder / "model", "--noise", noise, "--recipe", recipe
            )
            print(f"{hours} h: {peak_mb:.0f} MB, {seconds:.0f} s", flush=True)


if __name__ == "__main__":
    main()
