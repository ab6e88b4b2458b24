"""Model selection: which hyperparameters are tried, which candidate wins, and by how much."""
