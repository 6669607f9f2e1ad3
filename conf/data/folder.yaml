# Your own clips in a subfolder for each class or speaker, or in a known layout, or recordings with annotations.
_target_: ablate.data.load_files
path: null
train: null  # in place of path: a table, folder or Kaldi directory for each split
valid: null
test: null
layout: null  # such as subfolders or audiofolder; null: the one that fits
audio_root: null  # where the audio is, if not with its metadata or annotations
columns: {}  # a table's own name for a field, as in data.columns.label=species
valid_fold: null  # of folders named fold1, fold2 and so on; null: the last but one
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
