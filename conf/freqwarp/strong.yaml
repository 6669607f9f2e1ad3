# For voices unlike those in training, such as children's: up to 25%.
_target_: ablate.augment.FreqWarp
factor: [0.8, 1.25]
top_hz: 8000  # half the sample rate
p: 0.5
