# Synthetic words, made in a few seconds, to try any task without a download. Its verdicts say nothing of real audio.
_target_: ablate.data.load_demo
train_clips: null  # null: a size that suits the task
held_out_clips: null  # in each of the validation and test splits
sample_rate: 8000
seed: 0
