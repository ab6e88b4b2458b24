"""The public tables, each with the roles that its notes call for."""

from pathlib import Path

FOLDER = Path(__file__).resolve().parents[2] / "shared" / "data" / "tables"

TABLES = {
    "headbrain": {"target": "last"},
    "real_estate": {"target": "price", "id": "No"},
    "ames": {"target": "SalePrice", "id": "Id"},
    "california": {"target": "median_house_value"},
    "telco": {"target": "Churn", "id": "customerID"},
    "titanic": {"target": "Survived", "id": "PassengerId"},
    "mushrooms": {"target": "class"},
    "parkinsons": {"target": "total_UPDRS", "group": "subject#"},
    "life_expectancy": {"target": "Life expectancy", "group": "Country"},
    "absenteeism": {"target": "last", "group": "ID"},
    "mice": {"target": "class", "drop": ["MouseID", "Genotype", "Treatment", "Behavior"]},
    "wine_white": {"target": "quality", "task": "regression"},
    "bike_hour": {"target": "cnt", "time": "instant", "drop": ["casual", "registered"]},
    "electricity": {"target": "class", "time": "@row"},
    "pollution": {"target": "pm2.5", "time": "@row", "id": "No"},
    "bank": {"target": "y", "drop": "duration"},
    "student_math": {"target": "G3"},
    "adult_train": {"target": "last"},
    "mammography": {"target": "last"},
    "emotions": {"target": [1, 2, 3, 4, 5, 6]},
    "sms_spam": {"target": "v1"},
}

# As in the corpus: the design, the target, the groups and the times.
DESIGNS = {
    **{
        name: ("rows", TABLES[name]["target"])
        for name in (
            *("headbrain", "ames", "telco", "titanic", "mushrooms", "wine_white", "bank"),
            *("student_math", "adult_train", "mammography"),
        )
    },
    "used_cars": ("rows", "selling_price"),
    "california": ("space", "median_house_value", ("latitude", "longitude")),
    "parkinsons": ("group", "total_UPDRS", ("subject#",)),
    "absenteeism": ("group", "last", ("ID",)),
    "mice": ("group", "class", ("MouseID",)),
    "life_expectancy": ("panel", "Life expectancy", ("Country",), ("Year",)),
    "store_sales": ("panel", "Weekly_Sales", ("Store",), ("Date",)),
    "bike_hour": ("time", "cnt", (), ("dteday", "instant")),
    "electricity": ("time", "class", (), ("@row",)),
    "pollution": ("time", "pm2.5", (), ("year", "No")),
    "stock": ("time", "Close", (), ("Date",)),
    "football": ("time", "FTR", (), ("Date",)),
}
