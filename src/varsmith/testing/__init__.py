"""The tests that a plug-in must pass, for pytest. The names in `__all__` are public: see docs/plugins.md."""

import pytest

pytest.register_assert_rewrite("varsmith.testing.bench", "varsmith.testing.sources", "varsmith.testing.targets")

from varsmith.testing.bench import Place  # noqa: E402
from varsmith.testing.sources import SourceContract  # noqa: E402
from varsmith.testing.targets import TargetContract  # noqa: E402

__all__ = ["Place", "SourceContract", "TargetContract"]
