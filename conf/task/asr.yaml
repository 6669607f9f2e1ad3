# @package _global_
# Speech recognition with CTC.
defaults:
  - override /model: conv2d_text

task:
  _target_: ablate.tasks.Asr
  tokens: auto  # characters or words; auto takes words where the vocabulary is closed
  preset: speech  # where a tune's default recipe comes from
  candidates: { speed: kaldi, tempo: range, specaug: mild, noise: varied, reverb: varied }
  usual: { shift: zeros }

train:
  epochs: 50  # the least: unless you set it, it rises to what the data needs
  batch_size: 24
  learning_rate: 0.01  # the peak of a one-cycle schedule
  weight_decay: 0.05
  masks_on: features  # or encoder: warp and masks then act on the encoder's output
  device: auto  # a GPU where there is one
  threads: 1  # so results repeat exactly; null takes the worker's share of the cores, which suits a large model

features:
  bins: 80
  window_ms: 25
  hop_ms: 10
  normalize: corpus  # by statistics of the training split; clip, by each clip's own, undoes gain
