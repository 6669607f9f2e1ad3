# Milder than varied, for a microphone that is mostly close: synthetic rooms, from an office to a lecture hall.
_target_: ablate.augment.Reverb
source: null
wet: [0.3, 1.0]
rt60: [0.2, 0.8]
moves_targets: false  # true puts a Batch's targets in the room too
p: 0.3
