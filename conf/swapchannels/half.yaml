# With data.channels=keep, where the label does not depend on a sound's side: the channels change places.
_target_: ablate.augment.SwapChannels
p: 0.5
