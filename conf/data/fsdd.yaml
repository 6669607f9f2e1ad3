# The Free Spoken Digit Dataset. Trains on jackson, nicolas and theo, validates on george and yweweler, tests on lucas.
_target_: ablate.data.load_fsdd
path: ???
sample_rate: 8000
duration: null  # cut clips to this many seconds
fit: pad  # for shorter clips: crop leaves them, pad adds silence, repeat loops them
max_hours: null  # use a subset, for a cheap first pass
skip_bad: false  # leave out missing and unreadable files instead of stopping
