"""Where a study is kept: its folder or memory, its ledger and its model."""
