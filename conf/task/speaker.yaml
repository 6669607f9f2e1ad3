# @package _global_
# Speaker verification: embeddings, scored on speakers that training never heard.
defaults:
  - override /model: conv_clip

task:
  _target_: ablate.tasks.Speaker
  preset: speech  # where a tune's default recipe comes from
  candidates: { noise: varied, reverb: varied, speed: narrow, pitch: one }
  usual: { shift: wrap, specaug: keyword, freqmask: keyword, timemask: keyword, freqwarp: narrow }

train:
  epochs: 15  # the least: unless you set it, it rises to what the data needs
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
