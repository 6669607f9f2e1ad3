# Every effect and pair for the fewest runs (64 for 8 candidates). Effects are averages over the other candidates.
_target_: ablate.designs.Factorial
full: false  # true runs every combination, also beyond five candidates
