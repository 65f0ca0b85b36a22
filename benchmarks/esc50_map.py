"""Draw ESC-50 as the default encoder hears it, coloured by the set's five categories.

    python benchmarks/esc50_map.py AUDIO STORE docs/esc50-map.png

AUDIO is its folder of clips. Their names end with the number of their class, and each category has ten in a row.
"""

import argparse
from pathlib import Path

import pandas as pd

import wildear
from wildear.recordings.find import find_recordings

CATEGORIES = ("Animals", "Nature and water", "People, not speech", "Indoors", "Outdoors and urban")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("audio", "store", "picture"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    paths = [each.path.absolute() for each in find_recordings(options.audio)]
    labels = pd.DataFrame({"path": paths, "label": [CATEGORIES[int(each.stem.split("-")[-1]) // 10] for each in paths]})
    store = wildear.embed(options.audio, options.store, window=6, slow=1, overwrite=True)  # one window a clip
    wildear.plot_map(store, labels=labels).savefig(options.picture, dpi=120)


if __name__ == "__main__":
    main()
