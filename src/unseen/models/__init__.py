"""Candidates, the one fit loop, and the choice of a winner."""
