import pytest
import torch

from wildear.errors import WildearError
from wildear.learning.hardware import make_accelerator, training_on, uses_gpu


def test_the_cpu_can_be_chosen_beside_a_gpu(monkeypatch):
    with training_on("cpu"):
        assert make_accelerator().device.type == "cpu"
        monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
        assert not uses_gpu()
    assert uses_gpu()


@pytest.mark.parametrize(("device", "message"), [("cuda", "cannot use a GPU"), ("gpu", "choose from")])
def test_a_device_that_is_not_there_is_named(monkeypatch, device, message):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(WildearError, match=message), training_on(device):
        pass
