# For calls over the internet: up to a tenth of the audio is lost, in short gaps.
_target_: ablate.augment.PacketLoss
loss: [0.02, 0.1]
burst: [1, 4]
packet_ms: 20
p: 0.3
