# For calls: the codecs of fixed and mobile lines. Add bandlimit=telephone for the line's band.
_target_: ablate.augment.Codec
codec: mulaw|alaw|gsm
bitrate_kbps: [8, 32]  # unused by these codecs
p: 0.3
