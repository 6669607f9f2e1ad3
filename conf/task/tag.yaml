# @package _global_
# Any number of tags per clip, as in AudioSet, FSD50K and bird surveys.
defaults:
  - override /model: conv_clip

task:
  _target_: ablate.tasks.Tag
  preset: sounds  # where a tune's default recipe comes from
  candidates:
    { noise: varied, gain: mild, shift: wrap, speed: range, pitch: two, reverb: varied, specaug: keyword, mixup: mild }
  usual: { freqmask: keyword, timemask: keyword, concatenate: tags }

train:
  epochs: 20  # the least: unless you set it, it rises to what the data needs
  batch_size: 16
  learning_rate: 0.01  # the peak of a one-cycle schedule
  weight_decay: 0.05
  balance: false  # true: each tag weighs the same in the loss
  masks_on: features  # or encoder: warp and masks then act on the encoder's output
  device: auto  # a GPU where there is one
  threads: 1  # so results repeat exactly; null takes the worker's share of the cores, which suits a large model

features:
  bins: 40
  window_ms: 25
  hop_ms: 10
  normalize: corpus  # by statistics of the training split; clip, by each clip's own, undoes gain
