"""From what earlier releases stored to today's format."""

from typing import Any

from unseen.core.schema import Reading

type Json = dict[str, Any]

# By class of a stored model: the attributes that format 1 may lack, with what they were then.
ADDED_ATTRIBUTES: dict[str, dict[str, Any]] = {
    "Encode": {
        "target": None,
        "effects_": {},
        "wide_": None,
        "padded_": False,
        "cased_": {},
        "all_words": False,
        "sources_": None,
    }
}

# In format 1, the reason that a column is no feature was stored as this phrase.
_EXCLUSIONS = {
    **{f"the {role}": role for role in ("group", "id", "weight", "part", "index")},
    "empty, with no name": "blank",
    "dropped on request": "requested",
    "not among the chosen features": "not-chosen",
    "restates the target": "leak",
    "an id": "like-an-id",
    "a row number": "row-number",
}


def migrated(manifest: Json) -> Json:
    """A decoded manifest of any released format. Fields that today's types lack are ignored."""
    return _to_format_2(manifest) if manifest["unseen_format"] == 1 else manifest


def _to_format_2(old: Json) -> Json:
    new: Json = _with_reliability(old) | {"unseen_format": 2, "roles": _roles(old["roles"])}
    told = old["data"].get("told", {})
    new["data"] |= {"reading": vars(Reading.parse(told)), "links": "link" in told}
    new["has_inherited_parts"] = any(n.startswith("Known rows keep") for n in old.get("notes", ()))
    if forecast := new.get("forecast"):
        forecast["half_width"] = forecast["reach"]
    if selection := new.get("selection"):
        asked = selection.get("asked", {})
        selection["asked"] = asked | {"has_own_metric": asked.get("metric", "") is None}
    return new


def _roles(old: Json) -> Json:
    holdout: Json = {"new": "rows"}
    if old.get("group"):
        more = {"by_prefix": old.get("by_prefix", ()), "pattern": old.get("pattern")}
        holdout = {"new": "groups", "columns": old["group"], **more}
    if old.get("time"):
        columns, whole = [old["time"], *old.get("time_parts", ())], old.get("group") and holdout
        holdout = {"new": "time", "columns": columns, "whole": whole or None}
    if old.get("block"):
        holdout = {"new": "blocks", "length": old["block"]}
    excluded = {name: _EXCLUSIONS[phrase] for name, phrase in old.get("dropped", {}).items()}
    return old | {"holdout": holdout, "excluded": excluded}


def _with_reliability(value: Any) -> Any:
    """A copy, in which each estimate has as a flag what the start of its note said."""
    if isinstance(value, list):
        return [*map(_with_reliability, value)]
    if not isinstance(value, dict):
        return value
    # Other dicts have the user's columns as keys, and no level as a number beside a method as text.
    if (
        isinstance(value.get("level"), float)
        and isinstance(value.get("method"), str)
        and "n" in value
    ):
        is_flagged = str(value.get("note")).startswith("the interval is unreliable")
        return value | {"is_reliable": not is_flagged}
    return {name: _with_reliability(each) for name, each in value.items()}
