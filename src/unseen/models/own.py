"""What a user's estimator is given: first what it seems to want, then other forms if it fails."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from unseen.models.handing import AsText, HandOver, WithNames
from unseen.models.preparing import Encode
from unseen.models.steps import Step

GIVEN: dict[type[Step], str] = {
    Encode: "the prepared matrix, without names",
    WithNames: "the prepared features, with names",
    HandOver: "the table of features",
    AsText: "the text of each row",
}
# Parts of the names of settings that may refer to features.
_ABOUT_ORDER, _ABOUT_CATEGORIES = ("monoton", "interaction"), ("categorical", "cat_features")


def preparations(estimator: Any, features: Collection[str]) -> list[Step]:
    """The first does for the estimator only what it cannot do for itself."""
    settings, is_pipeline = estimator.get_params(), isinstance(estimator, Pipeline)
    steps = [step for _, step in estimator.steps] if is_pipeline else [estimator]
    steps = [step for step in steps if hasattr(step, "fit")]
    imputes = any("Imputer" in type(step).__name__ for step in steps)
    fill = not (imputes or all(get_tags(step).input_tags.allow_nan for step in steps))
    named, categorical = (
        sorted(
            {
                n
                for key, each in _with_grids(settings)
                if any(p in key for p in parts)
                for n in _words(each)
                if n in features
            }
        )
        for parts in ((*_ABOUT_ORDER, *_ABOUT_CATEGORIES), _ABOUT_CATEGORIES)
    )
    forms: list[Step] = [
        Encode(fill=fill),
        HandOver(),
        WithNames(named, categorical, fill),
        AsText(),
    ]
    inner = [each for each in settings.values() if isinstance(each, BaseEstimator)]
    if any(map(_takes_tables, inner)):
        return forms[1:]
    if named:
        return [forms[2], forms[1]]
    is_sklearn_alone = type(estimator).__module__.startswith("sklearn.") and not inner
    return forms[:1] if is_sklearn_alone else forms


def _with_grids(settings: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Also those that a search inside the estimator will try."""
    for key, value in settings.items():
        yield key, value
        if key.endswith(("param_grid", "param_distributions")):
            for grid in [value] if isinstance(value, Mapping) else value:
                yield from grid.items()


def _takes_tables(step: Any) -> bool:
    if isinstance(step, ColumnTransformer):
        return True
    inputs = get_tags(step).input_tags
    return hasattr(step, "fit_transform") and bool(inputs.string or inputs.categorical)


def _words(setting: Any) -> Iterator[str]:
    """LightGBM also takes "name:city,shop"."""
    if isinstance(setting, str):
        yield from setting.removeprefix("name:").split(",") if "name:" in setting else ()
    elif isinstance(setting, dict | list | tuple | set):
        for each in setting:
            yield from [each] if isinstance(each, str) else _words(each)
