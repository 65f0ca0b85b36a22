import pickle
from dataclasses import asdict, replace

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import average_precision_score

from wildear import WildearError
from wildear.encoding.settings import EncoderRecord, StoreSettings
from wildear.encoding.views import PLAIN, View
from wildear.recognition import probe
from wildear.recognition.calibration import class_thresholds, field_thresholds
from wildear.recognition.classifier import Classifier
from wildear.recognition.estimate import estimate_share, optimism_of_choosing
from wildear.recognition.groups import grouped_folds
from wildear.recognition.head import Head, normalise
from wildear.recognition.metrics import Curve, calibration_error
from wildear.recognition.probe import fit_probe
from wildear.recognition.ridge import DualRidge, PrimalRidge, Targets, standardiser
from wildear.recognition.validation import Validation

RECORD = EncoderRecord("mfcc", "abc", "layers", "exact")


def blobs(count, apart=0.3, classes=3, width=40, seed=0):
    random = np.random.default_rng(seed)
    numbers = np.arange(count) % classes
    centres = np.random.default_rng(99).normal(size=(classes, width))
    return (apart * centres[numbers] + random.normal(size=(count, width))).astype(np.float32), numbers.astype(str)


def test_held_out_scores_and_both_solvers_agree_with_refitting():
    vectors, labels = blobs(61)
    targets, folds, views = Targets(labels.astype(int), 3), np.arange(61) // 16, vectors[:, None]
    features = np.column_stack([normalise(views, *standardiser(views)), np.ones(61)])
    rest, held = np.flatnonzero(folds), np.flatnonzero(folds == 0)
    fitted = Ridge(0.2, fit_intercept=False).fit(features[rest], targets.matrix()[rest], targets.weights[rest])
    dual, primal = DualRidge(views, targets), PrimalRidge(views, targets)
    primal.add(rest)
    for scores in (dual.held_out(folds, 0.2)[held], primal.scores(held, [0.2])[0]):
        np.testing.assert_allclose(scores, fitted.predict(features[held]), atol=1e-3)
    primal.add(held)
    np.testing.assert_allclose(primal.head(0.2).weights, dual.head(0.2).weights, atol=1e-3)


@pytest.mark.parametrize("most_exact", [4000, 100])
def test_scores_are_calibrated_and_the_interval_holds_the_truth(most_exact, monkeypatch):
    monkeypatch.setattr(probe, "MOST_EXACT", most_exact)
    fitted, (fresh, truth) = fit_probe(*blobs(900, 0.2)), blobs(6000, 0.2, seed=1)
    chances = fitted.head.probabilities(fresh)
    right = chances.argmax(axis=1) == truth.astype(int)
    assert 0.5 < fitted.accuracy.low < right.mean() < fitted.accuracy.high < 0.9
    assert calibration_error(chances.max(axis=1), right) < 0.06


def test_near_copies_in_one_group_do_not_flatter():
    vectors, labels = blobs(40, apart=0, classes=2, width=200)
    groups = np.repeat(np.arange(40), 5)
    copies = vectors[groups] + 0.1 * np.random.default_rng(1).normal(size=(200, 200))
    accuracy = fit_probe(copies, labels[groups], groups).accuracy
    assert accuracy.low < 0.5 < accuracy.high and accuracy.high - accuracy.low > 0.25


def test_the_luck_of_the_best_of_many_is_taken_off():
    trials = np.random.default_rng(0).random((30, 200, 100)) < 0.5
    best = trials.mean(axis=2).max(axis=1).mean()
    luck = np.mean([optimism_of_choosing(1.0 - right, right, np.arange(100), np.ones(100)) for right in trials])
    assert best > 0.6 and best - luck == pytest.approx(0.5, abs=0.02)


def test_a_perfect_score_on_few_groups_is_not_certain():
    assert estimate_share(np.ones(400, bool), np.arange(400) // 100).low < 0.6


def test_a_view_is_taken_only_for_a_gain():
    (weak, labels), strong = blobs(300, 0.1), blobs(300, 0.6, seed=1)[0]
    assert fit_probe(np.stack([strong, weak], axis=1), labels, view_costs=[1, 2]).views == (0,)
    assert fit_probe(np.stack([weak, strong], axis=1), labels, view_costs=[1, 2]).views == (1,)
    assert fit_probe(np.stack([strong, weak], axis=1), labels).views == (0, 1)


def test_one_example_among_background_is_learned_but_unmeasured():
    vectors, labels = blobs(200, apart=3, classes=2)
    fitted = fit_probe([vectors[0], *vectors[1::2]], ["owl", *["background"] * 100])
    assert fitted.accuracy is None and fitted.classes == ("background", "owl")
    assert np.array_equal(fitted.head.probabilities(vectors)[:, 1] > 0.5, labels == "0")


def test_thresholds_for_the_field_let_fewer_negatives_through():
    classes = np.arange(2000) % 2
    chance = 1 / (1 + np.exp(-2 * np.random.default_rng(0).normal(2 * classes - 1)))
    held_out = np.column_stack([1 - chance, chance])
    assert class_thresholds(held_out, classes)[1] < 0.6 and field_thresholds(held_out, classes)[1] > 0.85


def test_folds_keep_groups_and_neighbours_together_and_spread_classes():
    labels, groups = np.repeat(["a", "b"], 40), np.arange(80) // 2
    folds = grouped_folds(labels, groups).reshape(2, 5, 8)
    assert (folds == folds[..., :1]).all()
    assert (np.sort(folds[..., 0]) == np.arange(5)).all()


def test_a_users_validation_rows_stand_only_if_they_share_no_group():
    labels, valid = np.arange(100) % 2, np.arange(100) >= 70
    assert np.array_equal(Validation.plan(labels, np.arange(100) // 10, valid=valid).folds == 0, valid)
    shared = Validation.plan(labels, np.arange(100) // 20, valid=valid)
    assert not shared.valid.any() and len(set(shared.folds[60:80])) == 1


def test_a_classifier_survives_saving_and_says_when_it_is_damaged(tmp_path):
    vectors, labels = blobs(60)
    model = fit_probe(vectors, labels).classifier(RECORD, window=3.0)
    model.save(tmp_path)
    for copy in (Classifier.load(tmp_path), pickle.loads(pickle.dumps(model))):
        assert np.array_equal(copy.probabilities(vectors), model.probabilities(vectors))
        assert (copy.fingerprint, copy.thresholds) == (model.fingerprint, model.thresholds)
    (tmp_path / "weights.safetensors").write_bytes(b"cut")
    with pytest.raises(WildearError, match="is damaged"):
        Classifier.load(tmp_path)


def test_a_multi_label_head_scores_classes_apart():
    head = Head(weights=np.eye(2, dtype=np.float32), bias=np.zeros(2, np.float32), multi_label=True)
    np.testing.assert_allclose(Head.from_tensors(head.tensors()).probabilities([1000.0, 0.0]), [1, 0.5])


def test_a_store_gets_the_head_for_its_view_or_a_reason():
    vectors, labels = blobs(60)
    plain = fit_probe(vectors, labels).classifier(RECORD, window=3.0)
    model = replace(plain, views=(PLAIN, View(0.5)), for_stores=plain)
    store = StoreSettings(**asdict(RECORD), width=40, window=3.0, hop=1.0, speed=1.0, denoise=False)
    assert model.on_store(store) is plain
    for change, reason in [
        ({"window": 30.0}, "window 30"),
        ({"denoise": True}, "view"),
        ({"fingerprint": "x"}, "encoder"),
    ]:
        with pytest.raises(WildearError, match=reason):
            model.on_store(replace(store, **change))


def test_average_precision_ignores_the_order_of_ties_and_counts_what_was_missed():
    random = np.random.default_rng(0)
    scores, right = random.random(200).round(1), random.random(200) < 0.3
    assert Curve.of(scores, right).average_precision == pytest.approx(average_precision_score(right, scores))
    assert Curve.of([0.9], [True], positives=4).average_precision == 0.25
    assert Curve.of([], [], positives=4).average_precision == 0
