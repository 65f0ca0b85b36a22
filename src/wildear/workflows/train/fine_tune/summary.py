"""What fine-tuning chose and found, a sentence a line."""

from collections.abc import Iterator
from typing import Any

from wildear.recognition.classifier import Classifier
from wildear.recognition.detection.detector import Detector
from wildear.recognition.labels.wording import some


def describe_tuning(facts: dict[str, Any]) -> str:
    tuned = facts["fine_tuning"]
    if not tuned["epoch"]:
        return f"No epoch did better than the start, so {tuned['from']} is unchanged under a linear layer."
    return (
        f"Fine-tuned {tuned['from']}: epoch {tuned['epoch']} of {tuned['epochs']} at the learning rate "
        f"{tuned['learning_rate']:g} did best."
    )


def compare_with_probe(model: Classifier) -> str:
    probe = model.training["probe_accuracy"]
    advice = ", so these labels are better used without --fine-tune" * (probe > model.training["accuracy"]["value"])
    return f"A probe on the frozen encoder gets {probe:.1%} of the same clips{advice}."


def describe_tuned_detector(model: Detector) -> Iterator[str]:
    facts, figures = model.training, model.training["window_f1"]
    yield (
        f"Learned {len(model.classes)} class(es) from {sum(facts['calls'].values())} calls in "
        f"{facts['recordings']} recording(s), with the view {facts['view']}."
    )
    yield describe_tuning(facts)
    yield f"It finds windows of {model.window:g} s. For onsets and offsets, train without --fine-tune."
    if figures["value"] is not None:
        yield (
            f"Window F1, held out by {facts['held_out_by']}: {figures['value']:.3f} (95% interval {figures['low']:.3f} "
            f"to {figures['high']:.3f}). These windows also chose the epoch, so expect a little less."
        )
    if unmeasured := [name for name, f1 in figures["by_class"].items() if f1 is None]:
        yield f"Unmeasured, since too few of their calls are held out: {some(unmeasured)}."
