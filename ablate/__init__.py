"""Find out by experiment which augmentations help your audio model."""
