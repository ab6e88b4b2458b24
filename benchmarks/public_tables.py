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
