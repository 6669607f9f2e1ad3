# A Kaldi data directory (wav.scp, text, utt2spk, segments), or a folder of them named train, dev and test.
_target_: ablate.data.load_files
path: null
train: null  # in place of path: a table, folder or Kaldi directory for each split
valid: null
test: null
audio_root: null  # where relative paths in wav.scp start; null: at the directory or the recipe above it
sample_rate: null  # null: the rate of most files, kept within 8 to 16 kHz unless the sound lies higher
channels: mix  # or keep; but a clip of Kaldi's is one channel, by default the first
duration: null  # cut clips to this many seconds
fit: pad  # for shorter clips: crop leaves them, pad adds silence, repeat loops them
window: null  # cut long recordings into clips of this many seconds; null: 10, if timed labels span over 600 s
max_hours: null  # use a subset, for a cheap first pass
skip_bad: false  # leave out missing and unreadable files instead of stopping
valid_share: 0.15  # taken from the training clips where no validation split is given
test_share: 0.15
seed: 0  # of the split, which is the same for every run
rules: 2  # 1: splits follow the shares exactly, but move when clips are added; only exact copies count
