"""Each command: from its spec to a short list of strategies, or to audio for people."""
