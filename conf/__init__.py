"""Hydra reads `pkg://ablate.conf` only if this file is there."""
