"""Pictures as rows: folders of them, columns of their paths, and their features."""
