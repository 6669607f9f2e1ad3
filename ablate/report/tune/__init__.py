"""The answer and report of `ablate tune` and `ablate confirm`."""
