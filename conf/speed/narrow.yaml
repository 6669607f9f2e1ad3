# For tasks in which the voice itself matters, such as telling speakers apart: within 5%.
_target_: ablate.augment.Speed
factor: [0.95, 1.05]
p: 0.3
