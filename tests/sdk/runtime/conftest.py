import pytest

from dagpod.sdk.runtime import backend
from dagpod.sdk.runtime.masking import masker


@pytest.fixture(autouse=True)
def stored(monkeypatch):
    """Each test starts with no secrets, and with Variables and Connections of its own."""
    monkeypatch.setattr(masker, "secrets", set())
    monkeypatch.setattr(backend, "_current", backend.Memory())
    return backend.current()
