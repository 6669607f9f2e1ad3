"""Signal processing and the reading of recordings. Nothing here is a transform."""
