"""Whether the paper's full-size networks learn on a CPU, in minutes and from random weights.

    python benchmarks/paper_networks.py DATA runs/networks dns48

The paper's recipe is shortened, and its rate raised to suit a random start. DATA holds `train/`.
"""

import argparse
import re
from pathlib import Path

import wildear
from wildear.cli.output import print_rows
from wildear.models.card import read_card

RECIPES = Path(__file__).parents[1] / "recipes/paper"
RATES = {"dns48": "5e-4", "cleanunet": "2e-4"}
SHORTENED = {"steps": "[300]", "example_seconds": "[0.5]", "batch_seconds": "1\nhours = 0.1", "validation_examples": 16}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("runs", type=Path)
    parser.add_argument("network", choices=["dns48", "cleanunet"])
    options = parser.parse_args()

    text = (RECIPES / f"{options.network}.toml").read_text(encoding="utf-8").replace("1e-5", RATES[options.network])
    for key, value in SHORTENED.items():
        text = re.sub(rf"(?m)^{key} = .*", f"{key} = {value}", text)
    options.runs.mkdir(parents=True, exist_ok=True)
    recipe = options.runs / f"{options.network}.toml"
    recipe.write_text(text, encoding="utf-8")
    calls, noise = options.data / "train/calls/domestic-and-zoo", options.data / "train/noise"
    model = options.runs / options.network
    wildear.adapt(calls, model, noise=noise, teacher="gate", start_from="random", recipe=recipe)
    print_rows(read_card(model).training["rounds"][0]["validations"])


if __name__ == "__main__":
    main()
