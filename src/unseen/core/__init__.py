"""The nouns and the errors that every other layer shares."""
