# For calls over the internet: 5 to 20% of the audio is lost, in short gaps.
_target_: ablate.augment.PacketLoss
loss: [0.05, 0.2]
burst: [1, 4]
packet_ms: 20
p: 0.3
