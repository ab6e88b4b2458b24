"""Pure NumPy kernels that assign rows to parts and folds."""
