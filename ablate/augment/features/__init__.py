"""The front end that turns audio into features, and the augmentations of those features."""
