# @package _global_
# One label per clip: keywords, sound classes, a wake word.
defaults:
  - override /model: conv_clip

task:
  _target_: ablate.tasks.Classify
  wake_word: null  # a label: adds miss_rate, its misses at the false-accept rate below
  false_accept_rate: 0.01  # as a share of the other clips
  rates_sound: null  # true if the classes rate the sound itself, as clean and noisy do; null goes by their names
  preset: keywords  # where a tune's default recipe comes from
  candidates:
    { noise: varied, gain: mild, shift: wrap, speed: range, pitch: two, reverb: varied, specaug: keyword, mixup: mild }
  usual: { freqmask: keyword, timemask: keyword }

train:
  epochs: 12  # the least: unless you set it, it rises to what the data needs
  batch_size: 32
  learning_rate: 0.01  # the peak of a one-cycle schedule
  weight_decay: 0.05
  balance: false  # true: each class weighs the same in the loss
  masks_on: features  # or encoder: warp and masks then act on the encoder's output
  device: auto  # a GPU where there is one
  threads: 1  # so results repeat exactly; null takes the worker's share of the cores, which suits a large model

features:
  bins: 40
  window_ms: 25
  hop_ms: 10
  normalize: corpus  # by statistics of the training split; clip, by each clip's own, undoes gain
