# For other speakers: a vocal tract up to 10% longer or shorter.
_target_: ablate.augment.FreqWarp
factor: [0.9, 1.1]
top_hz: 8000  # half the sample rate
p: 0.5
