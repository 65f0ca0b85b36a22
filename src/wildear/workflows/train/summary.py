"""What training chose and found, a sentence a line."""

from collections.abc import Iterator
from typing import Any

from wildear.recognition.classifier import Classifier
from wildear.recognition.estimate import Estimate
from wildear.recognition.labels.records import BACKGROUND
from wildear.recognition.labels.wording import some
from wildear.workflows.recognisers import Recogniser
from wildear.workflows.train.fine_tune.summary import compare_with_probe, describe_tuned_detector, describe_tuning

NOTABLE = 0.02  # between accuracy and its mean over classes


def describe(trained: Recogniser) -> list[str]:
    if isinstance(trained.model, Classifier):
        return list(_classifier(trained.model))
    if "fine_tuning" in trained.training:
        return list(describe_tuned_detector(trained.model))
    from wildear.workflows.train.detector import describe_detector

    return describe_detector(trained.model)


def _classifier(model: Classifier) -> Iterator[str]:
    facts = model.training
    yield f"Learned {len(model.classes)} classes from {sum(facts['examples'].values()):,} clips."
    if "fine_tuning" in facts:
        yield f"{describe_tuning(facts)} View: {model.views[0]}."
    else:
        copies = " Also trained on copies in other noise." * facts["augmented"]
        yield f"Views: {', '.join(map(str, model.views))}. Regularisation: {facts['penalty']:g}.{copies}"
    if accuracy := facts["accuracy"]:
        source = "the clips marked valid" if facts["validated_on"] == "valid" else f"held out by {facts['grouped_by']}"
        kind = " (with field sound, and calls mixed into it)" if "false_alarms" in facts else ""
        yield f"Accuracy, {'on ' * (facts['validated_on'] == 'valid')}{source}{kind}: {_figure(accuracy)}."
        if abs(facts["balanced_accuracy"]["value"] - accuracy["value"]) > NOTABLE or facts.get("control"):
            yield f"With every class counting alike: {_figure(facts['balanced_accuracy'])}."
        if facts["unmeasured"]:
            yield f"That leaves out {len(facts['unmeasured'])} unmeasured class(es): {some(facts['unmeasured'])}."
    else:
        yield f"Accuracy is unmeasured and scores uncalibrated: two classes must each span two {facts['grouped_by']}s."
    if "probe_accuracy" in facts:
        yield compare_with_probe(model)
    if model.for_stores and facts["on_stores"]:
        yield f"On a store it uses the view {model.for_stores.views[0]} alone: {_figure(facts['on_stores'])}."
    if "control" in facts:
        yield _control(facts["control"])
    if "false_alarms" in facts:
        yield from _alarms(facts["false_alarms"])
    elif BACKGROUND in model.classes:
        yield "False alarms an hour in the field are unmeasured: give --background FOLDER."
    if facts["test_examples"]:
        yield f"{facts['test_examples']:,} clip(s) marked test were not used: `wildear evaluate` scores them."


def _control(control: dict[str, Any] | None) -> str:
    if control is None:
        return "The control is unmeasured: too few calls have annotated background beside them."
    return f"The control, on the background beside each call: {_figure(control)}; chance is {control['chance']:.1%}."


def _alarms(alarms: dict[str, Any] | None) -> Iterator[str]:
    if alarms is None:
        yield "False alarms an hour are unmeasured: they need three days of --background, or three undated recordings."
        return
    yield (
        f"False alarms an hour: {alarms['an_hour']:g} (95% interval {alarms['low']:g} to {alarms['high']:g}), "
        f"from {alarms['count']} in {60 * alarms['hours']:.1f} held-out minutes."
    )
    if places := [f"{each['recording']} at {each['start']:g} s" for each in alarms["strongest"]]:
        yield f"Some may be real calls. The strongest: {'; '.join(places)}."


def _figure(figures: dict[str, Any]) -> str:
    return str(Estimate(*(figures[name] for name in ("value", "low", "high", "examples", "groups"))))
