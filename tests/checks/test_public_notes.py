"""Each public table gets the treatment that its note calls for."""

import pytest

import unseen

ROW_NUMBER, AN_ID, GROUP, LEAK = "a row number", "an id", "the group", "restates the target"
# The target; the group, time or place; what is dropped; and what is found beside those.
NOTES = {
    "headbrain": ("last", None, {}, {}),
    "real_estate": ("price", None, {"No": ROW_NUMBER}, {"place": "lat"}),
    "ames": ("SalePrice", None, {"Id": ROW_NUMBER}, {}),
    "california": ("median_house_value", "latitude", {}, {}),
    "telco": ("Churn", None, {"customerID": AN_ID}, {}),
    "titanic": ("Survived", None, {"PassengerId": ROW_NUMBER}, {}),
    "mushrooms": ("class", None, {}, {"strong-feature": "odor"}),
    "parkinsons": (
        "total_UPDRS",
        "subject#",
        {"subject#": GROUP},
        {"strong-feature": "motor_UPDRS"},
    ),
    "life_expectancy": ("Life expectancy", "Year", {}, {}),
    "absenteeism": ("last", "ID", {"ID": GROUP}, {}),
    "mice": (
        "class",
        "MouseID",
        {"MouseID": GROUP} | dict.fromkeys(("Genotype", "Treatment", "Behavior"), LEAK),
        {},
    ),
    "wine_white": ("quality", None, {}, {"copied-rows": None}),
    "bike_hour": ("cnt", "dteday", {"instant": ROW_NUMBER, "casual": LEAK, "registered": LEAK}, {}),
    "electricity": ("class", "@row", {}, {}),
    "pollution": ("pm2.5", "year", {"No": ROW_NUMBER}, {}),
    "bank": ("y", None, {}, {}),
    "student_math": ("G3", None, {}, {"strong-feature": "G2"}),
    "adult_train": ("last", None, {}, {}),
    "mammography": ("last", None, {}, {"imbalance": "column_7"}),
    "emotions": ([1, 2, 3, 4, 5, 6], None, {}, {}),
    "store_sales": ("Weekly_Sales", "Date", {}, {}),
    "used_cars": ("selling_price", None, {}, {"copied-rows": None}),
    "football": ("FTR", "Date", {"FTHG": LEAK, "FTAG": LEAK}, {}),
    "stock": ("Close", "Date", {}, {}),
    "sms_spam": ("v1", None, {}, {"copied-rows": None}),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", NOTES)
def test_the_treatment(shared, name):
    target, design, dropped, findings = NOTES[name]
    study = unseen.split(shared / "tables" / f"{name}.csv", target)
    roles, found = study.roles, {f.code: next(iter(f.columns), None) for f in study.findings}
    assert (*roles.holdout.named, None)[0] == design
    assert roles.dropped == dropped
    assert found.items() >= findings.items()
    assert not study.audit().fails_at("error")


def test_what_no_statistic_can_tell_is_asked(shared):
    report = unseen.split(shared / "tables/bank.csv", "y").report().read_text()
    assert "duration" in report.partition("known at the moment of prediction?")[2][:200]


def test_the_published_split_of_adult(shared, cli):
    parts = [f"--{part}={shared}/tables/adult_{part}.csv" for part in ("train", "test")]
    found = cli("audit --target last --json", *parts, status=1).json["findings"]
    failed = {each["code"]: each["rows"] for each in found if each["status"] == "failed"}
    assert failed == {"copied-rows": 23, "label-spelling": 16281}
