# Your own encoder: model._target_=their.Encoder, and model.<argument>=... for each of its arguments.
_target_: ???
