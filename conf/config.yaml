defaults:
  - _self_
  - data: demo
  - model: custom # each task picks its own reference model
  - task: classify
  - design: forward
  - concatenate: none
  - speed: none
  - tempo: none
  - pitch: none
  - shift: none
  - reverb: none
  - noise: none
  - bursts: none
  - equalizer: none
  - bandlimit: none
  - swapchannels: none
  - dropchannels: none
  - gain: none
  - polarity: none
  - clip: none
  - codec: none
  - packetloss: none
  - mixup: none
  - cutmix: none
  - eventmix: none
  - specaug: none
  - warp: none
  - freqwarp: none
  - filteraug: none
  - mixstyle: none
  - freqmask: none
  - timemask: none
  - oneof: none
  - someof: none
  - override hydra/launcher: joblib
  - override hydra/hydra_logging: none
  - override hydra/job_logging: none

name: null # the MLflow experiment and the folder under results/; by default after the data
seed: 0 # a run's seed, or a study's first
base: null # a recipe or PaddleSpeech config that is on in every arm
metric: null # the metric that decides; by default the one that suits the task and data
target: clean # the condition that decides; with site=, site
noises: null # your recordings of noise: some train the candidate noise, and the others make the noisy condition
rooms: null # your impulse responses: likewise for reverb and the reverberant condition
site: null # unlabelled recordings from where the model will listen: they make the target, and candidates that match it
conditions: # conditions=telephone and conditions=other_microphone add those, with their candidates
  noisy: { noise: builtin, snr_db: [5, 15] }
  reverberant: { rir: builtin }
trainer:
  _target_: null # your own training function in place of ours

margin: null # the smallest gain worth having; by default 1% of a score, 5% of an error
level: 0.95 # joint confidence of a table's intervals
scale: points # or ratio

# Studies only
candidates: null # groups to try at their usual option, as in [noise,pitch]
seeds: null # a number or auto; by default 5, or 3 on synthetic data
folds: auto # rotate a small validation split that you did not choose; or the number of folds, with 1 for none
max_runs: null # the budget of seeds=auto
longer: # train these arms and the baseline again, for a multiple of the epochs
  arms: []
  multiple: 3
dry_run: false

hydra:
  output_subdir: null # the store keeps each run's config
  run:
    dir: ${work_folder:hydra}
  sweep:
    dir: ${work_folder:hydra}
    subdir: .
