# @package _global_
# Sound event detection: which sounds occur, and when.
defaults:
  - override /model: conv2d_events

task:
  _target_: ablate.tasks.Events
  segment_seconds: 1.0  # for segment_f1
  collar_seconds: 0.2  # for event_f1: how far an onset or offset may be out
  smoothing_seconds: 0.3  # of the median filter on the detections
  preset: sounds  # where a tune's default recipe comes from
  candidates: { shift: wrap, speed: range, specaug: keyword, noise: varied, eventmix: mild }
  usual: { reverb: varied, freqmask: keyword, timemask: keyword }

train:
  epochs: 20  # the least: unless you set it, it rises to what the data needs
  batch_size: 16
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
