# With data.channels=keep, for a microphone that may fail or be covered: one channel is silenced.
_target_: ablate.augment.DropChannels
count: 1
p: 0.3
