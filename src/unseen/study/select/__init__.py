"""The second stage: compare the candidates and fit the winner, without reading a test row."""
