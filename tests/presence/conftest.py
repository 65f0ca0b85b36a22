import warnings

import numpy as np
import pytest

import wildear
from wildear.recognition.detection.found import ROW, Findings
from wildear.recognition.detection.record import Analysed, Timed, write_record
from wildear.recognition.detection.results import Detections, RunSettings
from wildear.recognition.verdicts import Spot, save_verdicts

CLASSES = ["background", "owl", "=frog"]


class Survey:
    """A folder as `detect` leaves it. The threshold is 0.5, and a call is an owl of one second."""

    def __init__(self, folder):
        thresholds = dict.fromkeys(CLASSES[1:], 0.5)
        settings = RunSettings(
            model="m", fingerprint="f", classes=CLASSES, thresholds=thresholds, method="frames", window=3, hop=1
        )
        self.folder, self.results, self.digests = folder, Detections(folder, settings).save(), {}

    def add(self, path, began, minutes=10, calls=(), **fields):
        """Each call is a start, or a dict with that and any of `score`, `channel`, `length` and `elapsed`."""
        calls = [{"score": 0.9} | (each if isinstance(each, dict) else {"start": each}) for each in calls]
        groups = [[each for each in calls if (each["score"] >= 0.5) == wanted] for wanted in (True, False)]
        rows = [
            np.array(
                [(c["start"], c["start"] + c.get("length", 1), c.get("channel", 0), 1, c["score"]) for c in group], ROW
            )
            for group in groups
        ]
        times = [np.array([each.get("elapsed", each["start"]) for each in group], float) for group in groups]
        usual = {"digest": path, "settings": self.results.settings.key, "levels_db": [-45.0], "began": began}
        usual |= {"analysed": 60 * minutes, "spanned": 60 * minutes, "detections": len(groups[0])}
        recording = Analysed(path=path, origin=f"/data/wood/{path}", **usual | fields)
        self.digests[path] = recording.digest
        write_record(self.results.file_of(path), recording, Timed(Findings(*rows), *times))

    def fail(self, path):
        self.add(path, None, 0, status="failed", digest="", levels_db=[])

    def judge(self, path, start, confirmed, *, label="owl", length=1, channel=1):
        save_verdicts(self.folder, [(Spot(path, self.digests[path], channel, start, start + length), label, confirmed)])

    def owls(self, columns, **options):
        """The owl's rows as tuples. Warnings are kept in `said`."""
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            table = wildear.summarize(self.folder, **options)
        assert all(each.category is wildear.WildearWarning for each in caught)
        self.said = " ".join(str(each.message) for each in caught)
        table = table[table["label"] == "owl"][columns.split()].astype(object)
        return list(table.where(table.notna(), None).itertuples(index=False, name=None))


@pytest.fixture
def survey(tmp_path):
    return Survey(tmp_path / "results")
