# CMU's AN4, for task=asr or task=speaker. Validates on speakers taken from the training set; tests on the official set.
_target_: ablate.data.load_an4
path: ???
sample_rate: 16000
duration: null  # cut clips to this many seconds
fit: pad  # for shorter clips: crop leaves them, pad adds silence, repeat loops them
max_hours: null  # use a subset, for a cheap first pass
skip_bad: false  # leave out missing and unreadable files instead of stopping
valid_share: 0.15  # taken from the training clips where no validation split is given
seed: 0  # of the split, which is the same for every run
