"""The AVES-base architecture through `wildear embed`, beside eager PyTorch on the same weights and windows.

    python benchmarks/aves_speed.py DATA/classify/cats

Run it on an idle machine. The folder has a labels.csv, whose clips are joined into the recording that both embed.
The command's time is all of it, from starting Python to the store. PyTorch's is from reading the file to saving the
vectors, with the network loaded and warm, at the faster of two batch sizes. Then each clip is embedded in both
precisions, and a logistic probe is fitted on the train rows of each.
"""

import argparse
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import soundfile
import torch
from encoder_probe import read_clips
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from timing import time_command

import wildear
from wildear.cli.output import print_rows
from wildear.cores import available_cores, single_threaded_blas
from wildear.dsp.resampling import resample
from wildear.encoding.front_ends import RATE, network_input
from wildear.encoding.pooling import Summary
from wildear.learning.networks.registry import load_network

BATCHES = (1, 4)


def pooled(encoder, samples, frames):
    return Summary.of(frames, encoder.statistics, weight=1, emphasis=encoder.emphasis(samples, frames)).vector


@torch.inference_mode()
def eager_vectors(network, encoder, samples, batch):
    vectors = []
    windows = samples.reshape(-1, round(encoder.window * RATE))
    for start in range(0, len(windows), batch):
        heard = windows[start : start + batch]
        inputs = [network_input(encoder.architecture, encoder.dimensions, each) for each in heard]
        layers = network(torch.from_numpy(np.stack(inputs)))
        frames = torch.cat([layers[layer] for layer in encoder.layers], dim=2).numpy()
        vectors += [pooled(encoder, *each) for each in zip(heard, frames, strict=True)]
    return np.stack(vectors)


def time_eager(encoder, recording):
    network, trials = load_network(encoder.folder, kind="encoder").eval(), {}
    trial = soundfile.read(recording, max(BATCHES) * round(encoder.window * RATE), dtype="float32")[0]
    for batch in BATCHES * 2:  # the first round warms it up
        start = time.perf_counter()
        eager_vectors(network, encoder, trial, batch)
        trials[batch] = time.perf_counter() - start
    start = time.perf_counter()
    samples = soundfile.read(recording, dtype="float32")[0]
    vectors = eager_vectors(network, encoder, samples, min(trials, key=trials.get))
    np.save(recording.with_suffix(".npy"), vectors)
    return time.perf_counter() - start, vectors


def agreement(heard, pooling, fast, exact):
    cosines = (fast * exact).sum(axis=1) / np.linalg.norm(fast, axis=1) / np.linalg.norm(exact, axis=1)
    return {
        "heard": f"{len(fast)} {heard}",
        "pooling": pooling,
        "median_cosine": f"{np.median(cosines):.5f}",
        "lowest_cosine": f"{cosines.min():.5f}",
    }


def compare_windows(encoder, sounds, seconds):
    joined = np.concatenate([resample(samples, rate, RATE) for samples, rate in sounds])
    seconds -= seconds % round(encoder.window)
    with tempfile.TemporaryDirectory() as scratch:
        recording, store = Path(scratch, "joined.wav"), Path(scratch, "store")
        soundfile.write(recording, np.resize(joined, seconds * RATE), RATE)
        eager_seconds, exact = time_eager(encoder, recording)
        our_seconds, peak_mb = time_command("embed", recording, "-o", store, "--encoder", encoder.source)
        fast = wildear.open_store(store).vectors()
    runs = (("eager PyTorch fp32", eager_seconds, None), ("wildear embed", our_seconds, round(peak_mb)))
    print_rows(
        {"run": name, "time_s": taken, "x_real_time": seconds / taken, "x_eager": eager_seconds / taken, "peak_mb": mb}
        for name, taken, mb in runs
    )
    return agreement("windows", "layers", fast, exact)


def compare_clips(encoder, sounds, labels, is_training):
    def embed(precision):
        loaded = wildear.load_encoder(encoder.source, precision=precision)

        def both_poolings(sound):
            samples = resample(*sound, RATE)[: round(loaded.longest * RATE)]
            frames = loaded.encode(samples)
            return pooled(loaded, samples, frames), frames[:, -loaded.dimensions["width"] :].mean(axis=0)

        with single_threaded_blas(), ThreadPoolExecutor(available_cores()) as pool:
            return [np.stack(vectors) for vectors in zip(*pool.map(both_poolings, sounds), strict=True)]

    def score(vectors):
        probe = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
        return probe.fit(vectors[is_training], labels[is_training]).score(vectors[~is_training], labels[~is_training])

    return [
        agreement("clips", pooling, fast, exact) | {"probe_fast": score(fast), "probe_exact": score(exact)}
        for pooling, fast, exact in zip(("layers", "last"), embed("fast"), embed("exact"), strict=True)
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--encoder", default="facebook/wav2vec2-base-960h", help="One of HuBERT's design.")
    parser.add_argument("--seconds", type=int, default=600, help="The length of the timed recording.")
    parser.add_argument("--clip-seconds", type=int, default=900, help="At most this much sound for the probe.")
    parser.add_argument("--split", default="test", help="The rows to score.")
    options = parser.parse_args()

    encoder = wildear.load_encoder(options.encoder)
    sounds, labels, is_training = read_clips(options.folder, options.split)
    order = np.random.default_rng(0).permutation(len(sounds))
    kept = order[np.cumsum([len(sounds[index][0]) / sounds[index][1] for index in order]) <= options.clip_seconds]
    print(f"{available_cores()} cores; PyTorch {torch.__version__}, {torch.get_num_threads()} threads", file=sys.stderr)
    windows = compare_windows(encoder, sounds, options.seconds)
    clips = compare_clips(encoder, [sounds[index] for index in kept], labels[kept], is_training[kept])
    print_rows([*clips, windows])


if __name__ == "__main__":
    main()
