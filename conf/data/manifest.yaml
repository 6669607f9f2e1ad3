# Your own clips listed in a table: CSV, JSON Lines, Excel or Parquet. NeMo, lhotse, AudioSet and others need no mapping.
_target_: ablate.data.load_files
path: null
train: null  # in place of path: a table, folder or Kaldi directory for each split
valid: null
test: null
layout: null  # such as subfolders or audiofolder; null: the one that fits
audio_root: null  # where relative paths start; null: at the table
columns:  # null: find the column by its usual names; none: ignore it
  path: null
  label: null
  text: null
  number: null
  speaker: null
  group: null
  onset: null
  offset: null
  start: null
  end: null
  duration: null
  split: null
  fold: null
valid_fold: null  # a fold or a list; null: the last but one
test_fold: null  # null: the last
label_pattern: null  # a regular expression that finds the label in a file's name, such as '^(\d)_'
speaker_pattern: null  # the same for the speaker, such as '_([a-z]+)_'
tag_commas: null  # split or keep: whether "cat, bird" is two tags or one; null: two, or ask if in doubt
sample_rate: null  # null: the rate of most files, kept within 8 to 16 kHz unless the sound lies higher
channels: mix  # mix them down to mono, or keep them all
duration: null  # cut clips to this many seconds
fit: pad  # for shorter clips: crop leaves them, pad adds silence, repeat loops them
window: null  # cut long recordings into clips of this many seconds; null: 10, if timed labels span over 600 s
max_hours: null  # use a subset, for a cheap first pass
skip_bad: false  # leave out missing and unreadable files instead of stopping
valid_share: 0.15  # taken from the training clips where no validation split is given
test_share: 0.15
seed: 0  # of the split, which is the same for every run
rules: 2  # 1: splits follow the shares exactly, but move when clips are added; only exact copies count
