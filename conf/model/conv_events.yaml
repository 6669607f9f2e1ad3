# For event times. A frame every 80 ms hears about a second around it.
_target_: ablate.models.ConvEncoder
channels: 64
strides: [4, 2, 1, 1]  # one layer each; their product is the input frames per output frame
kernel: 5
dropout: 0.0
