# Builds a recipe: each candidate alone, then the others stacked on the best while that pays.
_target_: ablate.designs.Forward
max_size: null  # the most augmentations in the recipe
