# For a poor network: 15 to 40% is lost, in gaps that can swallow a syllable.
_target_: ablate.augment.PacketLoss
loss: [0.15, 0.4]
burst: [2, 8]
packet_ms: 20
p: 0.3
