"""The benchmark's generators, on a few seeds."""

import runpy
from pathlib import Path

import numpy as np
import pytest

import unseen

PLANTED = runpy.run_path(str(Path(__file__).resolve().parents[2] / "benchmarks" / "planted.py"))


@pytest.mark.parametrize("kind", PLANTED["FAULTS"])
@pytest.mark.slow
def test_a_planted_fault_is_handled(kind):
    for seed in range(5):
        table, is_handled = PLANTED["FAULTS"][kind](np.random.default_rng(seed))
        study = unseen.split(table, "y", sizes="80/20")
        assert is_handled(study.status()["roles"], {f.code: f.status for f in study.findings}), seed
        assert "crashed" not in {each.status for each in study.findings}


@pytest.mark.slow
def test_a_clean_table_is_left_alone():
    for seed in range(30):
        study = unseen.split(PLANTED["clean"](np.random.default_rng(seed)), "y", sizes="80/20")
        severities = [each.severity for each in study.findings]
        assert (study.roles.inferred, study.roles.dropped) == ((), {}), seed
        assert "error" not in severities and severities.count("warning") <= 1, seed
