# For a poor network: up to 30% is lost, in gaps that can swallow a syllable.
_target_: ablate.augment.PacketLoss
loss: [0.1, 0.3]
burst: [2, 8]
packet_ms: 20
p: 0.3
