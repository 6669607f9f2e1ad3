"""Runs in, records out: in this process, in joblib's workers or on Slurm. It does not know how a run is trained."""
