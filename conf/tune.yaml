# `ablate tune` and `ablate confirm`: the settings of config.yaml, and these.
defaults:
  - config
  - _self_

# Unless you type a number, train.epochs is auto: a pilot finds it, starting from the task's.
budget: 75 # runs, the confirmation included; or a time, such as 20m or 2h
target: null # the conditions to average: null for all or the site, [clean,noisy], or with weights clean:1,noisy:2
guard: {} # the largest loss allowed on a condition, as in guard.clean=0.01
preset: null # speech, keywords or sounds: where the default recipe comes from; null for the task's
