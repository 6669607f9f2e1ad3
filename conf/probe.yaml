# `ablate probe`: the settings of config.yaml, and these.
defaults:
  - config
  - _self_

# Your model is predictor._target_=module.function, or predictor=huggingface. Without one, the reference model is trained.
conditions: { noisy: null, reverberant: null } # the curves take their place
max_clips: 500 # the most clips that are scored, at each of about 60 strengths
split: null # for your model: train, valid or test, where the data names them; null for all the clips
labels: true # false: score your model by its agreement with its own answers on the clean clips, as without labels
