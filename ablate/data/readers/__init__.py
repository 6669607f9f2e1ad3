"""The functions that `conf/data/` names. Each lists its clips, and returns a corpus."""
