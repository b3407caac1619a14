import pytest

from models.domain.types import InputError

torch = pytest.importorskip("torch")


def test_the_device_is_the_one_named_and_never_apples_by_default(monkeypatch):
    from models.forecast.network_task import device

    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device("mps"))
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert device().type == "cpu"
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    assert device().type == "cuda"
    monkeypatch.setenv("OFFBALL_DEVICE", "cpu")
    assert device().type == "cpu"
    monkeypatch.setenv("OFFBALL_DEVICE", "cuda:1")
    with pytest.raises(InputError, match="OFFBALL_DEVICE: torch finds no device 'cuda:1'"):
        device()
