"""From what earlier releases stored to today's format. No other module knows an earlier one."""

from typing import Any

# By class of a stored model: the attributes that format 1 may lack, with what they were then.
ADDED_ATTRIBUTES: dict[str, dict[str, Any]] = {
    "Encode": {"target": None, "effects_": {}, "wide_": None, "padded_": False, "cased_": {}}
}
