"""Which rows are one record over again: equal rows, reworded texts and altered pictures."""
