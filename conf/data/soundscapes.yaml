# Scenes with exact event times for task=events, built from any labelled clips (a folder or table) and background noise.
_target_: ablate.data.load_soundscapes
path: null
layout: null  # such as subfolders or audiofolder; null: the one that fits
train: null  # in place of path: a table, folder or Kaldi directory for each split
valid: null
test: null
background: null  # three or more recordings: a folder, pattern or list; null: coloured noise
train_scenes: 400
held_out_scenes: 150  # in each of the validation and test splits
duration: 5.0  # of a scene, in seconds
max_events: 3
max_event_seconds: 2.0
snr_db: [6, 20]  # of an event over the background
audio_root: null
columns:  # null: find the column by its usual names; none: ignore it
  path: null
  label: null
  speaker: null
  group: null
  onset: null
  offset: null
  duration: null
  split: null
  fold: null
valid_fold: null  # a fold or a list; null: the last but one
test_fold: null  # null: the last
label_pattern: null  # a regular expression that finds the label in a file's name, such as '^(\d)_'
speaker_pattern: null  # the same for the speaker, such as '_([a-z]+)_'
sample_rate: null  # null: the rate of most files, kept within 8 to 16 kHz unless the sound lies higher
skip_bad: false  # leave out missing and unreadable files instead of stopping
valid_share: 0.15  # taken from the training clips where no validation split is given
test_share: 0.15
seed: 0  # of the split and the scenes, which are the same for every run
rules: 2  # 1: splits follow the shares exactly, but move when clips are added; only exact copies count
