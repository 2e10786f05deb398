"""Generated calls of every function, evaluated by us and by the real engines."""

import json
import os
import subprocess
from collections import Counter

import pytest

from tests.language.comparison import compare, generate, subjects
from tests.language.support import ENGINES
from tests.servers.programs import require
from varsmith.language.functions.catalog import function_names

SEED = os.environ.get("DIFFERENTIAL_SEED", "1")


@pytest.mark.parametrize("engine", ENGINES)
def test_we_know_each_function_of_the_engine(work, engine):
    listed = subprocess.run([require(engine), "metadata", "functions", "-json"], capture_output=True, check=True)
    assert function_names(engine) == {
        name for name in json.loads(listed.stdout)["function_signatures"] if ":" not in name
    }


@pytest.mark.parametrize("engine", ENGINES)
def test_calls_match_the_engine(tmp_path, engine):
    names = subjects(engine)
    results = list(compare(engine, tmp_path.resolve(), generate(names, 12 * len(names), SEED)))
    wrong = [description for _, verdict, description in results if verdict == "different"]
    assert not wrong, "\n".join(wrong[:8])
    verdicts = Counter(verdict for _, verdict, _ in results)
    assert verdicts["same"] > len(results) / 2
    assert verdicts["both fail"] > len(results) / 10
