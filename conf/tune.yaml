# `ablate tune` and `ablate confirm`: the settings of config.yaml, and these.
defaults:
  - config
  - _self_

budget: auto # search only where it may pay, and stop early; or runs, the confirmation included; or a time, as 20m or 2h
target: null # the conditions to average: null for all or the site, [clean,noisy], or with weights clean:1,noisy:2
guard: {} # the largest loss allowed on a condition, as in guard.clean=0.01
preset: null # where the default recipe comes from: speech, keywords, sounds or a recipe's file; null for the task's
