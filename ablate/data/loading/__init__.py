"""From the entries that a reader found to a corpus."""
