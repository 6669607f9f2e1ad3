# For `ablate probe`: a whole checkpoint for speech recognition or audio classification.
_target_: ablate.models.HuggingFacePredictor
name: ???  # on the Hugging Face Hub, or a folder
revision: null  # a branch, tag or commit; null for the newest
language: null  # for a multilingual Whisper, which otherwise guesses one for each clip
