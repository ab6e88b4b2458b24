"""What a column's name hints at. No hint alone drops a feature whose values do not fit it."""

import re

_ID = {
    "id",
    "uuid",
    "guid",
    "key",
    "idx",
    "pid",
    "uid",
    "sid",
    "rowid",
    "row",
    "unnamed",
    "serial",
    "mrn",
}
_NUMBERING = _ID | {"index", "no", "nr", "num", "number", "code", "name", "ref", "identifier"}
_BEINGS = {
    *("patient", "subject", "participant", "person", "individual", "respondent", "donor", "user"),
    *("customer", "client", "member", "account", "student", "employee", "player", "driver"),
    *("speaker", "author", "household", "animal", "mouse", "device", "machine", "session"),
}
_JOINED = re.compile(rf"\b({'|'.join(_BEINGS)})(id|no|nr|num|number)\b")
_QUANTITIES = {
    *("km", "kms", "miles", "mileage", "distance", "length", "area", "volume", "weight", "size"),
    *("price", "cost", "amount", "income", "salary", "revenue", "sales", "balance", "population"),
    *("total", "count", "duration", "seconds", "bytes", "usd", "eur"),
}
_KINDS = {
    *("zip", "zipcode", "postcode", "postal", "city", "region", "state", "district", "category"),
    *(
        "neighborhood",
        "neighbourhood",
        "type",
        "class",
        "brand",
        "grade",
        "model",
        "make",
        "occupation",
    ),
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
