"""The public verbs. They put the stages in order, and hold no algorithm."""
