"""A condition on a metric, as a user types it: auc>=0.8, mae<=5, auc>=against-0.01."""

import operator
import re
from dataclasses import dataclass

from unseen.core.errors import UnseenError, listed

AGAINST = "against"
_NUMBER = r"(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?%?"
_RULE = re.compile(
    rf"(?P<metric>[^<>=]+)(?P<sign>[<>]=?)"
    rf"(?:(?P<other>{AGAINST}|baseline)(?P<margin>[-+]{_NUMBER})?|(?P<limit>[-+]?{_NUMBER}))"
)
_COMPARISONS = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}
_SPELLINGS = {"≥": ">=", "≤": "<=", "=>": ">=", "=<": "<=", "\N{MINUS SIGN}": "-"}


@dataclass(frozen=True)
class Rule:
    """`limit` is for the score; or with an `other` model, for the score less that one's."""

    text: str
    metric: str
    sign: str
    limit: float
    other: str | None = None

    @staticmethod
    def parse(given: object) -> Rule:
        text = plain = str(given).strip()
        for spelled, meant in _SPELLINGS.items():
            plain = plain.replace(spelled, meant)
        found = _RULE.fullmatch(re.sub(r"\s*([-+<>=%])\s*", r"\1", plain).lower())
        if not found:
            # Without quotes, a shell takes all that follows the metric for a file to write to.
            hint = "" if re.search("[<>=]", plain) else " In a shell, put it in quotes."
            raise UnseenError(
                "bad-rule",
                f"{listed([text])} is no rule. Write one such as auc>=0.8, mae<=5, "
                f"auc>=against-0.01 or r2>=baseline.{hint}",
            )
        number = found["margin"] or found["limit"] or "0"
        if found["other"] and number.endswith("%"):
            fault = "has a margin in percent, which could be points or a share of the other score"
        elif re.search(r"[1-9]\d*,\d{3}$", number):
            fault = "has a comma that could mark thousands or decimals"
        else:
            limit = float(number.rstrip("%").replace(",", ".")) / (100 if "%" in number else 1)
            return Rule(text, found["metric"], found["sign"], limit, found["other"])
        raise UnseenError("bad-rule", f"{listed([text])} {fault}. Give a plain number.")

    @property
    def is_a_floor(self) -> bool:
        return self.sign.startswith(">")

    def allows(self, value: float) -> bool:
        return bool(_COMPARISONS[self.sign](value, self.limit))
