"""The Biodenoising paper's comparison of targets, rounds, starts and time scaling, on the small network.

    python benchmarks/paper_comparison.py DATA runs/comparison

DATA holds `train/` and `denoise-benchmark/`. Finished runs are kept, so the script can be stopped and started.
"""

import argparse
from pathlib import Path

import wildear

RECIPE = Path(__file__).parents[1] / "recipes/paper/small-network.toml"
SEEDS = (0, 1, 2)
BASELINE = "gate targets"
# Each condition is the recipe with one setting changed.
CONDITIONS = {
    BASELINE: ("", ""),
    "noisy targets": ('teacher = "gate"', 'teacher = "none"'),
    "noisereduce targets": ('teacher = "gate"', 'teacher = "noisereduce"'),
    "two rounds": ("steps = [300]", "steps = [150, 150]"),
    "no time scaling": ("call_speed = 4", "call_speed = 1"),
    "network targets": ('teacher = "gate"', 'teacher = "wildear-denoiser-1"'),
    "time-scaled network targets": ('teacher = "gate"', 'teacher = "wildear-denoiser-1"\ntime_scaled_teacher = true'),
    "pretrained start": ('start_from = "random"', 'start_from = "wildear-denoiser-1"'),
}


def train(name: str, data: Path, runs: Path) -> list[Path]:
    old, new = CONDITIONS[name]
    text = RECIPE.read_text(encoding="utf-8")
    assert old in text
    recipe = runs / f"{name}.toml"
    recipe.write_text(text.replace(old, new), encoding="utf-8")
    return [wildear.adapt(data, runs / f"{name} {seed}", recipe=recipe, seed=seed).model for seed in SEEDS]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("runs", type=Path)
    parser.add_argument("--only-train", nargs="+", choices=CONDITIONS, help="train these, to share the work out")
    options = parser.parse_args()
    options.runs.mkdir(parents=True, exist_ok=True)
    models = {name: train(name, options.data, options.runs) for name in options.only_train or CONDITIONS}
    if not options.only_train:
        models |= {name: [name] for name in ("noisereduce", "gate", "wildear-denoiser-1")}
        result = wildear.benchmark_denoise(options.data / "denoise-benchmark", models, sets=["large"], against=BASELINE)
        print(result.scores.round(2).to_string(index=False))


if __name__ == "__main__":
    main()
