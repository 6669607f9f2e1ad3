# For streams, voice messages and compressed files: MP3 or Opus at a low bit rate.
_target_: ablate.augment.Codec
codec: mp3|opus
bitrate_kbps: [8, 32]
p: 0.3
