"""Praat TextGrids, long or short. A tier stands where other formats have a label column."""

import math
import unicodedata
from pathlib import Path

from wildear.annotations.event import Event
from wildear.annotations.sheet import LabelChoice
from wildear.annotations.text import check_size
from wildear.errors import WildearError

SUFFIX = ".textgrid"


def read(path: Path, labels: LabelChoice) -> list[Event]:
    from praatio.textgrid import openTextgrid
    from praatio.utilities.errors import PraatioException

    check_size(path)
    damaged = WildearError(f"{path} is not a whole TextGrid: open it in Praat, and use Save as text file.")
    try:
        tiers = openTextgrid(str(path), True, reportingMode="silence", duplicateNamesMode="rename").tiers
    except OSError as error:
        raise WildearError(f"{path} cannot be read ({error.strerror}): check the path.") from error
    except (PraatioException, ValueError, LookupError, AttributeError, TypeError):
        raise damaged from None
    # Intervals reach the end of their tier. praatio stops silently at damage, and the rest would pass for a gap.
    for tier in tiers:
        if (
            tier.tierType == "IntervalTier"
            and tier.entries
            and not math.isclose(tier.entries[-1][1], tier.maxTimestamp, abs_tol=1e-3)
        ):
            raise damaged
    if labels.column is not None or labels.strict:
        filled = {index: tier.name for index, tier in enumerate(tiers) if any(entry[-1] for entry in tier.entries)}
        chosen = labels.pick(path, [tier.name for tier in tiers], filled)
        tiers = () if chosen is None else (tiers[chosen],)
    return [
        Event(float(times[0]), float(times[-1]), unicodedata.normalize("NFC", label), columns={"tier": tier.name})
        for tier in tiers
        for *times, label in tier.entries
        if label or len(times) == 1
    ]
