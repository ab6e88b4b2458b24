"""Which of two classes is the event: the one that precision and recall are about."""

import re
from collections.abc import Sequence

SAYS_YES = ("1", "true", "yes", "y", "t", "positive", "pos", "+")
SAYS_NO = ("0", "-1", "false", "no", "n", "f", "negative", "neg", "-")
_NEGATIONS = {
    *("no", "not", "non", "none", "never", "without", "false", "negative", "neg", "absent"),
    *("nein", "nicht", "kein", "keine", "pas", "sans", "sin", "não", "nao"),
}
# A class with less than this share of the rows is taken for the event.
_RARE = 1 / 5


def event_of(classes: Sequence[str], rows: Sequence[int] = ()) -> str:
    """The one that says yes, else the one that is not negated, else a rare one, else the last."""
    first, second = labels = [label.lower().strip("'") for label in classes]
    if all(label.removeprefix("-").replace(".", "").isdecimal() for label in labels):
        return class_of_a_score(classes)
    # A lone letter may be another word's: f beside m, or t beside c.
    is_pair = {*labels} <= {*SAYS_YES, *SAYS_NO}
    says_yes = [each in SAYS_YES and (is_pair or not _is_letter(each)) for each in labels]
    says_no = [each in SAYS_NO and (is_pair or not _is_letter(each)) for each in labels]
    negated = [_negates(classes[0], second), _negates(classes[1], first)]
    is_rare = [count < _RARE * sum(rows) for count in rows] or [False, False]
    for signs in (says_yes, says_no[::-1], negated[::-1], is_rare):
        if signs[0] != signs[1]:
            return classes[signs.index(True)]
    return class_of_a_score(classes)


def _is_letter(label: str) -> bool:
    return len(label) == 1 and label.isalpha()


def _negates(label: str, other: str) -> bool:
    words = re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", label).lower())
    joined, bare = "".join(words), re.sub(r"[\W_]", "", other)
    is_prefixed = any(joined == word + bare for word in _NEGATIONS) or joined == f"{bare}free"
    return (
        is_prefixed
        or bool(_NEGATIONS & {*words})
        or bool(re.search("n['\N{RIGHT SINGLE QUOTATION MARK}]t\\b", label.lower()))
    )


def class_of_a_score(classes: Sequence[str]) -> str:
    """The class that a lone probability is of: the one that says yes or not no, else the last."""
    first, second = (label.lower().strip("'") for label in classes)
    # The last as scikit-learn sorts them, capitals first.
    is_last = (
        first.isalpha()
        and second not in SAYS_YES
        and first not in SAYS_NO
        and classes[0] > classes[1]
    )
    is_first = (first in SAYS_YES and not second.isdecimal()) or second in SAYS_NO or is_last
    return classes[0] if is_first else classes[1]
