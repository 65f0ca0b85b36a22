import pytest
import torch

from wildear.errors import WildearError
from wildear.learning import loop
from wildear.learning.loop import Budget, SeededBatches, fit
from wildear.learning.muon import orthogonalise
from wildear.learning.optimisers import learning_rate
from wildear.learning.settings import Optimiser

TRUTH = torch.tensor([[1.0, -2.0], [0.5, 0.3]])


def points(random):
    return {"x": torch.from_numpy(random.standard_normal((16, 2), "float32"))}


class Line:
    def __init__(self, fail_at=None, failure=KeyboardInterrupt):
        self.calls, self.fail_at, self.failure = 0, fail_at, failure

    def loss(self, network, batch):
        self.calls += 1
        if self.calls == self.fail_at and self.failure:
            raise self.failure
        loss = (network(batch["x"]) - batch["x"] @ TRUTH).square().mean()
        return loss * torch.nan if self.calls == self.fail_at else loss

    def score(self, network):
        return -(network(torch.eye(2)) - TRUTH).abs().max().item()


def train(checkpoint, objective, name="muon", budget=Budget(steps=150)):  # noqa: B008
    torch.manual_seed(0)
    network = torch.nn.Linear(2, 2)
    settings = Optimiser(name=name, learning_rate=0.2, weight_decay=0)
    batches = SeededBatches(points, (0,))
    return network, fit(network, objective, batches, settings=settings, budget=budget, checkpoint=checkpoint, workers=0)


@pytest.mark.parametrize("name", ["muon", "adam"])
def test_it_learns_and_an_interrupted_run_ends_the_same(tmp_path, monkeypatch, name):
    whole, state = train(tmp_path / "whole", Line(), name)
    assert state.history[0]["score"] < -1 and state.best_score > -0.1

    monkeypatch.setattr(loop, "SAVE_SECONDS", -1)
    monkeypatch.setattr(loop, "LEAST_WORK_A_SAVE", -1)
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "resumed", Line(fail_at=41), name)
    resumed, _ = train(tmp_path / "resumed", objective := Line(), name)
    assert objective.calls == 110
    assert torch.equal(resumed.weight, whole.weight)


def test_the_best_weights_are_kept_and_not_the_last(tmp_path):
    class Contrary(Line):
        def score(self, network):
            return -super().score(network)

    network, state = train(tmp_path / "run", Contrary())
    assert Contrary().score(network) == pytest.approx(state.history[0]["score"], abs=0.02)


def test_a_nan_loss_stops_the_run(tmp_path):
    with pytest.raises(WildearError, match="NaN at step 7: lower"):
        train(tmp_path / "run", Line(fail_at=7, failure=None))


def test_a_damaged_checkpoint_is_named(tmp_path):
    (tmp_path / "run").write_bytes(b"not tensors")
    with pytest.raises(WildearError, match="damaged"):
        train(tmp_path / "run", Line())


@pytest.mark.parametrize("schedule", ["trapezoid", "cyclic"])
def test_the_rate_rises_to_its_peak_and_falls(schedule):
    rates = [learning_rate(Optimiser(learning_rate=1, schedule=schedule), step, step / 1000) for step in (0, 300, 999)]
    assert rates == pytest.approx([0, 1, 0], abs=0.05)


@pytest.mark.parametrize("shape", [(8, 40), (40, 8)])
def test_orthogonalising_evens_out_singular_values(shape):
    torch.manual_seed(0)
    values = torch.linalg.svdvals(orthogonalise(torch.randn(shape) * torch.logspace(0, 1, shape[1])))
    assert values.min() > 0.6 and values.max() < 1.25
