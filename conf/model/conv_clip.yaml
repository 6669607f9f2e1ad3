# For a label or an embedding per clip. It strides early, so a run takes seconds.
_target_: ablate.models.ConvEncoder
channels: 64
strides: [2, 2, 2, 1]  # one layer each; their product is the input frames per output frame
kernel: 5
dropout: 0.0
loud_mean: true  # loud frames weigh more in a clip's mean, so that pauses around the sound matter little
