"""The last stage: one look at the test set."""
