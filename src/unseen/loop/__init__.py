"""The one fit loop: any estimators on any folds, with their common work done once."""
