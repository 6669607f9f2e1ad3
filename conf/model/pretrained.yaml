# @package _global_
# A Whisper, wav2vec2, HuBERT, WavLM or AST encoder: model.name=openai/whisper-tiny. It brings its own features, and
# its own train.epochs, batch_size, learning_rate and weight_decay in place of the task's.
# Or an image model from timm, on the task's log-mel: model.name=timm/resnet18.a1_in1k.
model:
  _target_: ablate.models.PretrainedEncoder
  name: ???  # on the Hugging Face Hub, or a folder
  revision: null  # a branch, tag or commit; null for the newest
  freeze: 0  # the number of lower layers that stay as they are, or all
  zoom: null  # an image model's pixels for each bin and for each frame; null for [1,2]

train:
  warm_up: 0.1  # the share of the steps over which the learning rate rises
  head_rate_factor: 10  # the head starts from nothing, so it learns this many times as fast
