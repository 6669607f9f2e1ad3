"""Audio files in, samples out: finding, decoding and caching them, and synthetic speech."""
