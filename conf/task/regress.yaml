# @package _global_
# A number per clip: a rating, an age.
defaults:
  - override /model: conv_clip

task:
  _target_: ablate.tasks.Regress
  unit: null  # what reports call the number's unit, such as years
  rates_sound: null  # true for a quality score, false for an age; null goes by the name of the column
  preset: speech  # where a tune's default recipe comes from
  candidates: { noise: varied, reverb: varied, gain: mild, shift: wrap, tempo: range, specaug: keyword, mixup: mild }
  usual: { speed: narrow, pitch: one, freqwarp: narrow, freqmask: keyword, timemask: keyword }

train:
  epochs: 20  # the least: unless you set it, it rises to what the data needs
  batch_size: 32
  learning_rate: 0.01  # the peak of a one-cycle schedule
  weight_decay: 0.05
  masks_on: features  # or encoder: warp and masks then act on the encoder's output
  device: auto  # a GPU where there is one
  threads: 1  # so results repeat exactly; null takes the worker's share of the cores, which suits a large model

features:
  bins: 40
  window_ms: 25
  hop_ms: 10
  normalize: corpus  # by statistics of the training split; clip, by each clip's own, undoes gain
