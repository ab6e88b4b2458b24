"""SearchCV: scikit-learn's grid search, run on our fit loop."""
