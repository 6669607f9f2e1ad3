# For when you have measured room impulse responses: set reverb.source to a file, folder or pattern.
_target_: ablate.augment.Reverb
source: ???
wet: [0.5, 1.0]
rt60: [0.1, 1.0]  # unused with a source
moves_targets: false  # true puts a Batch's targets in the room too
p: 0.5
