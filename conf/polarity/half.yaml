# For models that read samples, such as wav2vec2: the waveform is turned upside down. Log-mel features do not change.
_target_: ablate.augment.Polarity
p: 0.5
