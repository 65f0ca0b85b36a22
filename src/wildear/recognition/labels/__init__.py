"""Labels as people have them, read into clips or annotated recordings."""

from wildear.recognition.labels.reading import Source, read_labels, read_selections
from wildear.recognition.labels.records import BACKGROUND, DEFAULT_CLASS, Annotated, Clip, Labels, Split
from wildear.recognition.labels.species import read_class_list

__all__ = [
    "BACKGROUND",
    "DEFAULT_CLASS",
    "Annotated",
    "Clip",
    "Labels",
    "Source",
    "Split",
    "read_class_list",
    "read_labels",
    "read_selections",
]
