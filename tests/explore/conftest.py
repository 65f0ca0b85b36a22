import shutil

import pytest
from marsh import make_survey, teach

import wildear
from wildear.workflows.explore.exports import save_model
from wildear.workflows.explore.layout import map_layout
from wildear.workflows.explore.opening import open_session


@pytest.fixture(scope="session")
def original_marsh(tmp_path_factory):
    folder = tmp_path_factory.mktemp("marsh") / "survey"
    make_survey(folder)
    session = open_session(folder / "store")
    map_layout(session.index)
    teach(session)
    save_model(folder, session.classifier())
    (folder / "store/labels.sqlite").unlink()
    wildear.detect(folder / "models/whistle-1", folder / "store", folder / "found", workers=1)
    return folder


@pytest.fixture
def marsh(original_marsh, tmp_path):
    """`in`, `store`, `found` and `call.wav`, with no path that leads back to the original."""
    folder = shutil.copytree(original_marsh, tmp_path / "survey")
    for manifest in (folder / "store/manifest.json", folder / "found/detections.json"):
        manifest.write_text(manifest.read_text().replace(original_marsh.parent.name, "gone"))
    return folder


@pytest.fixture
def session(marsh):
    return open_session(marsh / "store")
