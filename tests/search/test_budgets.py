import time

import pytest
from scipy.stats import loguniform, randint
from sklearn.linear_model import Ridge
from sklearn.tree import DecisionTreeRegressor

import unseen

ALPHAS = (Ridge(), {"alpha": loguniform(0.01, 100), "fit_intercept": [True, False]})


def tried(study):
    return [each for each in study.status()["candidates"] if each["id"] != "baseline"]


@pytest.mark.parametrize(("trials", "count"), [(None, 20), (7, 7)])
def test_distributions_are_drawn_from_by_the_seed(houses, trials, count):
    first, again, other = (
        [
            c["params"]
            for c in tried(unseen.split(houses, "price", seed=s).select(ALPHAS, trials=trials))
        ]
        for s in (0, 0, 1)
    )
    assert first == again != other
    assert len({each["alpha"] for each in first}) == count
    assert all(0.01 <= each["alpha"] <= 100 for each in first)


def test_models_share_the_trials_and_none_is_tried_twice(houses):
    models = {
        "fixed": Ridge(),
        "few": (DecisionTreeRegressor(), {"max_depth": randint(1, 4)}),
        "many": (Ridge(), {"alpha": range(1, 10**6)}),
    }
    study = unseen.split(houses, "price").select(models, trials=10)
    assert [each["name"] for each in tried(study)] == ["fixed"] + 3 * ["few"] + 6 * ["many"]
    assert len(tried(study.select(models, trials=1))) == 3


@pytest.mark.parametrize("target", ["price", "town"])
@pytest.mark.slow
def test_a_budget_takes_built_in_models_beyond_their_usual_settings(houses, cli, target):
    cli(f"split houses.csv --target {target} --feature area --feature rooms")
    for name, trials in {
        "linear": 6,
        "tree": 6,
        "forest": 3,
        "boosting": 8,
        "neighbors": 7,
        "mlp": 7,
    }.items():
        found = cli(f"select houses.study --model {name} --trials {trials} --json").json
        assert [each["status"] for each in found["candidates"]] == ["ok"] * (trials + 1)
        assert len({repr(each["params"]) for each in found["candidates"][1:]}) == trials


def test_a_budget_of_seconds_stops_the_draws(houses, monkeypatch):
    now = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])

    class TakesASecond(Ridge):
        def fit(self, X, y):
            now[0] += 1
            return super().fit(X, y)

    study = unseen.split(houses, "price", folds=3)
    space = (TakesASecond(), {"alpha": loguniform(0.01, 100)})
    assert len(tried(study.select(space, seconds=60, jobs=1))) in (19, 20)
    assert len(tried(study.select(space, seconds=0.01, jobs=1))) == 1
    assert len(tried(study.select(space, seconds=60, trials=4, jobs=1))) == 4


@pytest.mark.parametrize("option", ["--trials 0", "--seconds 0", "--seconds nan", "--threshold 2"])
def test_a_bad_budget_is_refused_before_anything_is_written(sales, cli, tmp_path, option):
    assert option.split()[0] in cli(f"run sales.csv --target dear {option}", status=2).err
    assert not (tmp_path / "sales.study").exists()


def test_a_distribution_without_its_range_is_named(houses):
    with pytest.raises(unseen.UnseenError, match="loguniform"):
        unseen.run(houses, "price", model=(Ridge(), {"alpha": loguniform}))
