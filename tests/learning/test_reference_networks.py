"""Our networks beside the classes of the packages that published the checkpoints."""

import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest
import torch
from waveform_models import enliven, noise, run_whole

from wildear.denoising.protocol import denoise_channel
from wildear.learning.losses import multi_resolution_stft
from wildear.learning.networks.registry import build_network, load_network
from wildear.workflows.loading import load_denoiser, model_folder

pytestmark = [
    pytest.mark.skipif(
        not all(map(find_spec, ("denoiser", "biodenoising", "einops"))),
        reason="needs `pip install --no-deps denoiser==0.1.5 biodenoising==0.3.3 einops`",
    ),
    pytest.mark.filterwarnings("ignore::SyntaxWarning", "ignore::DeprecationWarning"),
]


def reference(package, module):
    """Import a module without its package's `__init__`, which in biodenoising pulls in torchaudio and more."""
    name = f"reference_{package}"
    if name not in sys.modules:
        root = Path(find_spec(package).origin).parent
        sys.modules[name] = ModuleType(name)
        sys.modules[name].__path__ = [str(root if package == "denoiser" else root / "denoiser")]
    return import_module(f"{name}.{module}")


@pytest.mark.parametrize(
    ("package", "architecture"), [("denoiser", "dns48"), ("biodenoising", "dns48"), ("biodenoising", "cleanunet")]
)
def test_full_size_networks_give_the_same_output(tmp_path, monkeypatch, package, architecture):
    monkeypatch.setenv("WILDEAR_CACHE", str(tmp_path))
    torch.manual_seed(0)
    if architecture == "cleanunet":
        theirs = enliven(reference(package, "cleanunet").CleanUNet(tsfm_n_layers=5))
        torch.save({"model_state_dict": theirs.state_dict()}, tmp_path / "weights.th")
    else:
        theirs = enliven(reference(package, "demucs").Demucs(hidden=int(architecture[3:])))
        torch.save(reference(package, "utils").serialize_model(theirs), tmp_path / "weights.th")
    folder = model_folder(tmp_path / "weights.th")
    ours, denoiser = load_network(folder), load_denoiser(folder)
    for frames in (100, 5001):
        expected = run_whole(theirs, noise(frames))[0]
        assert expected.std() > 0.01
        np.testing.assert_allclose(run_whole(ours, noise(frames)), expected, atol=1e-5)
        np.testing.assert_allclose(denoise_channel(denoiser, noise(frames), 16_000), expected, atol=1e-5)


def test_initial_weights_are_as_large():
    torch.manual_seed(0)
    pairs = [
        (build_network("dns48", {"hidden": 16}), reference("denoiser", "demucs").Demucs(hidden=16)),
        (
            build_network("cleanunet", {"max_hidden": 64, "width": 64, "inner": 64, "layers": 1}),
            reference("biodenoising", "cleanunet").CleanUNet(
                max_H=64, tsfm_d_model=64, tsfm_d_inner=64, tsfm_n_layers=1
            ),
        ),
    ]
    for ours, theirs in pairs:
        for name, parameter in theirs.named_parameters():
            if parameter.numel() >= 64:
                assert ours.get_parameter(name).norm().item() == pytest.approx(parameter.norm().item(), rel=0.25), name


def test_the_stft_loss_is_the_same():
    estimate, target = torch.tensor(noise(2, 4000)), torch.tensor(noise(2, 4000, seed=1))
    theirs = reference("biodenoising", "stft_loss").MultiResolutionSTFTLoss(factor_sc=0.5, factor_mag=0.5)
    torch.testing.assert_close(multi_resolution_stft(estimate, target), sum(theirs(estimate, target)))
