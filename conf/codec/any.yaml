# For audio of unknown origin: any of the five codecs.
_target_: ablate.augment.Codec
codec: mulaw|alaw|gsm|mp3|opus
bitrate_kbps: [8, 32]  # for mp3 and opus
p: 0.3
