import pytest

from varsmith.providers.common import retry


@pytest.fixture
def pauses(work):
    """The pauses that are asked for, none of which is taken."""
    asked = []
    work.monkeypatch.setattr(retry.Retrier, "sleep", lambda self, seconds: asked.append(seconds))
    work.monkeypatch.setattr("varsmith.providers.common.rate.RateLimiter.close_for", lambda self, seconds: None)
    return asked
