"""Metrics with intervals for any predictions, outside a study."""
