"""What became of a winner that a later scikit-learn could not use."""

from dataclasses import dataclass

from unseen.core.estimate import figure
from unseen.core.finding import Finding


@dataclass(frozen=True)
class Upgrade:
    """The winner was refitted under the scikit-learn `later`, in place of that of `earlier`.

    Its predictions for the test rows differ from those of the `look` by at most `change`, which is
    0 if they are the same. With no look, there was nothing to compare them with.
    """

    earlier: str
    later: str
    look: int | None = None
    change: float = 0

    def replaced_model_of(self, look: int | None) -> bool:
        """Whether that look's scores are those of a model that is no longer served."""
        return self.change > 0 and look == self.look

    def finding(self, look: int | None) -> Finding:
        """`look` is the one whose scores are shown."""
        message = (
            f"The model that was stored under scikit-learn {self.earlier} was refitted from the "
            f"stored parts under {self.later}"
        )
        if self.replaced_model_of(look):
            message += (
                f", and is another model: its predictions for the test rows differ by up to "
                f"{figure(self.change)}. The test scores are those of the earlier model. To test "
                "this one, give evaluate --again REASON."
            )
            return Finding("model-refitted", "failed", "warning", message)
        if self.change:
            message += f", and is another model than the one of look {self.look}."
        elif self.look:
            message += ", and predicts the test rows as before."
        else:
            message += ". It had no test predictions to compare with, so it may predict otherwise."
        return Finding("model-refitted", "fixed", "note", message)
