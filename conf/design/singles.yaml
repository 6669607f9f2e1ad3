# The cheapest look: each candidate alone against the baseline, and no pairs.
_target_: ablate.designs.Singles
