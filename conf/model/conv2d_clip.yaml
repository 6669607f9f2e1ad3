# For a label or an embedding per clip: conv_clip with 2-D convolutions in front.
_target_: ablate.models.Conv2dEncoder
maps: 8  # the channels of the 2-D convolutions
channels: 64
strides: [4, 2, 1]  # the 2-D convolutions', then one layer each; their product is the input frames per output frame
kernel: 5
dropout: 0.0
loud_mean: true  # loud frames weigh more in a clip's mean, so that pauses around the sound matter little
