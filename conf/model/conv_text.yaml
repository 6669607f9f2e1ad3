# For CTC. 25 frames a second leave room for characters; with words, strides=[4,2,1,1] is enough.
_target_: ablate.models.ConvEncoder
channels: 64
strides: [4, 1, 1, 1]  # one layer each; their product is the input frames per output frame
kernel: 5
dropout: 0.1
