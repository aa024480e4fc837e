import pytest
import torch

from wordgan.errors import WordganError
from wordgan.runtime.devices import SkipInitialization, fork_rng, select_device


@pytest.mark.parametrize(
    ("cuda", "mps", "expected"), [(True, True, "cuda:3"), (False, True, "mps"), (False, False, "cpu")]
)
def test_default_device_is_first_available(monkeypatch, cuda, mps, expected):
    monkeypatch.delenv("WORDGAN_DEVICE")
    monkeypatch.setenv("LOCAL_RANK", "3")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.mps, "is_available", lambda: mps)
    monkeypatch.setattr(torch, "zeros", lambda size, device: torch.ones(size))
    assert select_device(None) == torch.device(expected)
    assert select_device("cpu") == torch.device("cpu")


def test_device_argument_overrides_environment(monkeypatch):
    monkeypatch.setattr(torch.mps, "is_available", lambda: True)
    monkeypatch.setenv("WORDGAN_DEVICE", "cpu")
    assert select_device(None) == torch.device("cpu")
    monkeypatch.setenv("WORDGAN_DEVICE", "meta")
    assert select_device("cpu") == torch.device("cpu")


@pytest.mark.parametrize("name", ["cuda:99", "gpu", "meta"])
def test_select_device_raises_on_unavailable_device(name):
    with pytest.raises(WordganError, match=f"available device, got '{name}'"):
        select_device(name)


def test_fork_rng_seeds_as_manual_seed_does_and_restores_the_state():
    expected = torch.rand(3, generator=torch.Generator().manual_seed(5))
    state = torch.get_rng_state()
    with fork_rng(5, torch.device("cpu")):
        assert torch.equal(torch.rand(3), expected)
    assert torch.equal(torch.get_rng_state(), state)


def test_fork_rng_on_cpu_does_not_seed_gpus(monkeypatch):
    seeds = []
    monkeypatch.setattr(torch.cuda, "manual_seed_all", seeds.append)
    with fork_rng(5, torch.device("cpu")):
        assert seeds == []


def test_fork_rng_seeds_and_restores_gpu_state(gpu):
    device = select_device(gpu)
    state = torch.get_device_module(device).get_rng_state(device)
    samples = []
    for seed in (5, 5, 6):
        with fork_rng(seed, device):
            samples.append(torch.rand(3, device=device).tolist())
    assert samples[0] == samples[1] != samples[2]
    assert torch.equal(torch.get_device_module(device).get_rng_state(device), state)


def test_skip_initialization_affects_only_meta_tensors():
    with SkipInitialization():
        assert torch.nn.Linear(2, 3, device="meta").weight.shape == (3, 2)
        assert torch.nn.init.constant_(torch.zeros(2), 5).tolist() == [5, 5]
