"""Views of stored results. Nothing here fits a model or reads a row."""
