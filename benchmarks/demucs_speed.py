"""dns48 through `wildear denoise`, beside the same network in eager PyTorch. Run it on an idle machine:

    python benchmarks/demucs_speed.py

The weights are random, which does not change the time. The command's time is all of it, from starting Python to the
finished file; PyTorch's is that of the forward pass alone, once warm.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile
import torch
from timing import time_command

from wildear.cli.output import print_rows
from wildear.learning.networks.registry import build_network
from wildear.learning.waveform_export import export_waveform
from wildear.models.card import ModelCard

RATE = 16_000
CLIP_SECONDS = 4


@torch.inference_mode()
def time_eager(network: torch.nn.Module, samples: np.ndarray, clip_seconds: int) -> float:
    clips = torch.from_numpy(samples)[None].split(clip_seconds * RATE, dim=1)
    network(clips[0][:, :RATE])
    start = time.perf_counter()
    for clip in clips:
        network(clip)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seconds", type=int, default=120, help="length of the recording that both denoise")
    parser.add_argument("--long-seconds", type=int, default=600, help="a second length, for the command's memory")
    options = parser.parse_args()

    torch.manual_seed(0)
    network = build_network("dns48").eval()
    samples = 0.1 * np.random.default_rng(0).standard_normal(options.long_seconds * RATE, np.float32)
    short = samples[: options.seconds * RATE]
    runs = [
        ("eager PyTorch, whole file", options.seconds, time_eager(network, short, options.seconds), None),
        (f"eager PyTorch, {CLIP_SECONDS} s clips", options.seconds, time_eager(network, short, CLIP_SECONDS), None),
    ]
    with tempfile.TemporaryDirectory() as scratch:
        model = Path(scratch, "model")
        export_waveform(network, model)
        ModelCard("dns48", "denoiser", "dns48", RATE).write(model)
        for seconds in (options.seconds, options.long_seconds):
            recording = Path(scratch, f"{seconds}.wav")
            soundfile.write(recording, samples[: seconds * RATE], RATE)
            arguments = ["denoise", recording, "-o", recording.with_suffix(""), "--model", model]
            runs.append(("wildear denoise", seconds, *time_command(*arguments)))

    eager_speed = options.seconds / runs[0][2]
    print(f"PyTorch {torch.__version__} on {torch.get_num_threads()} threads", file=sys.stderr)
    print_rows(
        {
            "run": name,
            "audio_s": seconds,
            "time_s": elapsed,
            "x_real_time": seconds / elapsed,
            "x_eager": seconds / elapsed / eager_speed,
            "peak_mb": peak,
        }
        for name, seconds, elapsed, peak in runs
    )


if __name__ == "__main__":
    main()
