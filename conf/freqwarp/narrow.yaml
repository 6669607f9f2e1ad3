# For tasks in which the voice itself matters, such as telling speakers apart: within 5%.
_target_: ablate.augment.FreqWarp
factor: [0.95, 1.05]
top_hz: 8000  # half the sample rate
p: 0.5
