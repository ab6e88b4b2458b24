import gc
import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import settings
from PIL import Image
from sklearn.model_selection import GridSearchCV

from unseen import SearchCV
from unseen.cli import exit_status
from unseen.partitioning import table_versions
from unseen.store import memory
from unseen.study.engines.session import spark_session

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"
ALL_SLOW = ("test_browser.py", "test_dask.py", "test_docs.py", "test_knocks.py")


def pytest_configure(config):
    # Two workers share two cores, and inherit this. The slow run keeps the threads that users have.
    if not config.getoption("--slow"):
        for limit in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "POLARS_MAX_THREADS"):
            os.environ.setdefault(limit, "1")
    # As in the command: searching scikit-learn's modules for garbage is a tenth of the time.
    gc.set_threshold(50_000)


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the slow tests")


def pytest_ignore_collect(collection_path, config):
    """These import libraries that only make test-all installs."""
    return (collection_path.name in ALL_SLOW and not config.getoption("--slow")) or None


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--slow"):
        slow = [each for each in items if each.get_closest_marker("slow")]
        config.hook.pytest_deselected(items=slow)
        items[:] = [each for each in items if each not in slow]


@pytest.fixture(autouse=True)
def fresh_start(tmp_path, monkeypatch):
    """Each test has its own working directory, and no looks from an earlier one."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(memory, "_SHARED", {})
    monkeypatch.setattr(table_versions, "_VERSIONS", [])


def need(found, what):
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is absent")
    return found


@pytest.fixture
def shared():
    need(SHARED.is_dir(), "../shared/data")
    return SHARED


@pytest.fixture(scope="session")
def spark():
    """Two executors, each a process of its own, on this machine."""
    need(shutil.which("java"), "Java")
    session = spark_session("local-cluster[2,1,1024]", [])
    yield session
    session.stop()


@pytest.fixture(scope="session")
def chromium():
    return need(shutil.which("chromium") or shutil.which("google-chrome"), "Chromium")


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Run a command line, given as one string or as words, and check its exit status."""

    def run(line, *words, status=0):
        result = Result(exit_status([*line.split(), *map(str, words)]), *capsys.readouterr())
        assert result.status == status, result.err
        return result

    return run


@pytest.fixture
def houses():
    """A generated table with every kind of column, also saved as houses.csv."""
    random, rows = np.random.default_rng(0), 200
    area, town = random.uniform(30, 200, rows).round(1), random.integers(0, 3, rows)
    days = random.permutation(700)[:rows]
    price = (3 * area + 80 * town + random.normal(0, 20, rows)).round(2)
    table = pl.DataFrame(
        {
            "id": [f"h{row:03}" for row in range(rows)],
            "area": area,
            "rooms": [None if row % 17 == 0 else int(a // 30) for row, a in enumerate(area)],
            "town": np.array(["Ash", "Elm", "Oak"])[town],
            "street": [f"s{street}" for street in random.integers(0, 40, rows)],
            "sold": np.datetime64("2020-01-01") + days.astype("m8[D]"),
            "price": price,
        }
    )
    table.write_csv("houses.csv")
    return table


@pytest.fixture
def sales(houses):
    """The houses with a yes/no target in place of the price, also saved as sales.csv."""
    noise = np.random.default_rng(1).normal(0, 60, houses.height)
    dear = np.where(houses["price"].to_numpy() + noise > 520, "yes", "no")
    table = houses.drop("price").with_columns(dear=dear)
    table.write_csv("sales.csv")
    return table


@pytest.fixture
def parts_by():
    """The part of each value of a column, from a stored study and the table that it split."""

    def read(study, table, column="id"):
        parts = pl.read_parquet(Path(study) / "rows.parquet")["part"]
        return dict(zip(table[column], parts, strict=True))

    return read


@pytest.fixture
def same_search():
    """Run SearchCV and GridSearchCV, check that they agree, and return ours."""

    def compare(estimator, grid, *data, keywords=None, **options):
        ours, theirs = (
            kind(estimator, grid, **{"return_train_score": True} | options).fit(
                *data, **keywords or {}
            )
            for kind in (SearchCV, GridSearchCV)
        )
        assert list(ours.cv_results_) == list(theirs.cv_results_)
        for name, values in theirs.cv_results_.items():
            if name.startswith("param"):
                assert repr(ours.cv_results_[name]) == repr(values)
            elif not name.endswith("_time"):
                np.testing.assert_allclose(ours.cv_results_[name], values, 1e-9, 1e-9, err_msg=name)
        public = [{name for name in vars(each) if name[0] != "_"} for each in (ours, theirs)]
        assert public[0] == public[1]
        assert getattr(ours, "best_index_", None) == getattr(theirs, "best_index_", None)
        if theirs.refit:
            np.testing.assert_array_equal(ours.predict(data[0]), theirs.predict(data[0]))
        return ours

    return compare


@pytest.fixture
def photos():
    """Forty generated pictures in photos/opah and forty in photos/tuna, with the same names."""
    random = np.random.default_rng(0)
    for kind, tint in {"opah": (60, 0, 0), "tuna": (0, 0, 60)}.items():
        Path("photos", kind).mkdir(parents=True)
        for number in range(40):
            blots = (random.integers(0, 190, (7, 9, 3)) + tint).astype(np.uint8)
            picture = Image.fromarray(blots).resize((120, 90), Image.Resampling.BICUBIC)
            picture.save(f"photos/{kind}/boat{number // 4}_{number}.png")
    return Path("photos")
