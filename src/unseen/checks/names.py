"""What a column's name hints at. No hint alone drops a feature whose values do not fit it."""

import re
from collections.abc import Sequence

_ID = {
    *("id", "uuid", "guid", "key", "idx", "pid", "uid", "sid", "rowid", "row", "unnamed"),
    *("serial", "mrn"),
}
_NUMBERING = _ID | {"index", "no", "nr", "num", "number", "code", "name", "ref", "identifier"}
_BEINGS = {
    *("patient", "subject", "participant", "person", "individual", "respondent", "donor", "user"),
    *("customer", "client", "member", "account", "student", "employee", "player", "driver"),
    *("speaker", "author", "household", "animal", "mouse", "device", "machine", "session"),
}
# What a study or a register has many of, and measures more than once.
_UNITS = _BEINGS | {
    *("subj", "child", "mother", "family", "fam", "litter", "pair", "case", "rater", "judge"),
    *("school", "teacher", "classroom", "hospital", "clinic", "center", "centre", "lab", "site"),
    *("firm", "company", "store", "shop", "ticker", "symbol", "team", "country", "county"),
    *("village", "district", "community", "cluster", "station", "farm", "herd", "plot", "block"),
    *("batch", "lot", "run", "unit", "sensor", "plant", "tree", "rat", "dog", "cow", "specimen"),
}
_AXES = (
    ({"lat", "latitude"}, {"lon", "lng", "long", "longitude"}),
    ({"northing"}, {"easting"}),
    ({"x", "xcoord"}, {"y", "ycoord"}),
)
_JOINED = re.compile(rf"\b({'|'.join(_BEINGS)})(id|no|nr|num|number)\b")
_QUANTITIES = {
    *("km", "kms", "miles", "mileage", "distance", "length", "area", "volume", "weight", "size"),
    *("price", "cost", "amount", "income", "salary", "revenue", "sales", "balance", "population"),
    *("total", "count", "duration", "seconds", "bytes", "usd", "eur"),
}
_KINDS = {
    *("zip", "zipcode", "postcode", "postal", "city", "neighborhood", "neighbourhood", "category"),
    *("type", "brand", "grade", "model", "make", "occupation", "colour", "color"),
}
_TIMES = {"date", "time", "timestamp", "datetime", "year", "month", "week", "day", "period", "t"}
_CYCLES = _TIMES | {"hour", "hr", "minute", "weekday", "mnth", "yr", "season", "quarter", "age"}
_EVENTS = {
    *("sale", "sold", "order", "created", "transaction", "fiscal", "event", "record", "recorded"),
    *("of", "at", "index", "step", "stamp", "unix", "epoch", "utc", "no", "number", "start"),
}
_RANKS = {"rank", "ranking", "position", "placing", "standing", "seed"}
_BIRTH = {"birth", "birthday", "birthdate", "born", "dob"}
CALENDAR = {
    "year": ("year", "yr", "yyyy"),
    "month": ("month", "mnth", "mo", "mon", "mm"),
    "day": ("day", "dd"),
    "hour": ("hour", "hr", "hh"),
    "minute": ("minute", "min"),
}


def words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
    return re.findall(r"[^\W\d_]+", _JOINED.sub(r"\1 \2", spaced))


def names_an_id(name: str) -> bool:
    name_words = words(name)
    return bool(name_words) and (
        name_words[-1] in _ID or name_words[0] == "id" or {*name_words} <= _NUMBERING - {"name"}
    )


def names_a_being(name: str) -> bool:
    """As patient and customer_id do, but not customer_age."""
    name_words = words(name)
    rest = set(name_words) - _NUMBERING
    return (
        rest <= _BEINGS
        and (bool(rest) or name_words == ["id"])
        and not name_words[0].startswith("num")
    )


def names_a_unit(name: str) -> bool:
    """As school and store_no do, but not school_size."""
    rest = set(words(name)) - _NUMBERING
    return bool(rest) and rest <= _UNITS and not name.lower().startswith("num")


def numbers_a_being(name: str) -> bool:
    """As customer_id and subject# do; a plain device or account may hold kinds."""
    return names_a_being(name) and ("#" in name or bool(_NUMBERING & {*words(name)}))


def names_a_quantity(name: str) -> bool:
    return bool(_QUANTITIES & set(words(name)))


def names_a_kind(name: str) -> bool:
    return bool(_KINDS & set(words(name)))


def names_a_time(name: str) -> bool:
    """As order_date does, but not reaction_time or year_built."""
    name_words = set(words(name))
    return bool(_TIMES & name_words) and (
        name_words <= _TIMES | _EVENTS or bool(name_words & {"date", "timestamp"})
    )


def names_an_event(name: str) -> bool:
    """As sold and created_at do."""
    return names_a_time(name) or bool({"sold", "created", "recorded", "at"} & {*words(name)[-1:]})


def names_a_cycle(name: str) -> bool:
    return bool(_CYCLES & set(words(name)))


def names_a_birth(name: str) -> bool:
    return bool(_BIRTH & set(words(name)))


def names_a_rank(name: str) -> bool:
    """A rank runs from 1 to the number of rows too, but it says something of each."""
    return bool(_RANKS & set(words(name)))


def coordinate_pairs(columns: Sequence[str]) -> list[tuple[str, str]]:
    """Names that differ only in their axis, as pickup_lat and pickup_lon do. Latitude is first."""
    spelled = {name: words(name) for name in columns}
    pairs: list[tuple[str, str]] = []
    for first, second in _AXES:
        sides = [
            {
                (*(w for w in spelled[n] if w not in axis),): n
                for n in columns
                if axis & {*spelled[n]}
            }
            for axis in (first, second)
        ]
        pairs += [(name, sides[1][rest]) for rest, name in sides[0].items() if rest in sides[1]]
    return pairs


def names_a_latitude(name: str) -> bool:
    return bool(_AXES[0][0] & {*words(name)})


def coordinate_strength(one: str, other: str) -> int:
    """2 for names that only coordinates have, 1 for x and y, and else 0."""
    if not coordinate_pairs([one, other]):
        return 0
    return 1 if _AXES[-1][0] & {*words(one)} else 2
