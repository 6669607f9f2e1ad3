# Runs studies and plain sweeps: trains only what the store lacks, and outlives a run that fails.
_target_: hydra_plugins.ablate_sweeper.AblateSweeper
command: [] # the command line as typed, filled in by `ablate`
