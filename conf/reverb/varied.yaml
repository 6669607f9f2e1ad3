# For distant microphones when you have no measured responses: synthetic rooms, from a booth to a hall.
_target_: ablate.augment.Reverb
source: null
wet: [0.5, 1.0]
rt60: [0.1, 1.0]
moves_targets: false  # true puts a Batch's targets in the room too
p: 0.5
