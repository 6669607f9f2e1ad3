# @package _global_
# No data of ours: the script in trainer.command loads its own, and names its own conditions.
data:
  _target_: ablate.data.load_none
conditions: null
