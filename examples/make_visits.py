"""Make visits.csv: invented patients, each seen several times, and a column that leaks."""

from pathlib import Path

import numpy as np
import polars as pl


def visits(patients=120):
    random = np.random.default_rng(3)
    who = np.arange(patients).repeat(random.integers(4, 10, patients))
    age, weight = random.integers(25, 85, patients)[who], random.normal(76, 13, patients)[who]
    smokes, luck = (random.random(patients) < 0.3)[who], random.normal(0, 7, patients)[who]
    dose, exercise = random.choice([10, 20, 40, 80], len(who)), random.gamma(2, 1.5, len(who))
    recovery = 62 - 0.4 * age - 8 * smokes + 5 * np.log(dose) + 2 * exercise + luck
    recovery = (recovery + random.normal(0, 3, len(who))).round(1)
    return pl.DataFrame(
        {
            "patient": [f"P{each + 1:03}" for each in who],
            "age": age,
            "weight": weight.round(1),
            "smoker": np.where(smokes, "yes", "no"),
            "dose": dose,
            "exercise_hours": exercise.round(3),
            "recovery_band": np.digitize(recovery, [40, 50, 60, 70]),
            "recovery": recovery,
        }
    )


if __name__ == "__main__":
    visits().write_csv(Path(__file__).with_name("visits.csv"))
