# No waveform is inverted.
