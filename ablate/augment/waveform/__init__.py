"""Augmentations of audio, one a file."""
