"""The one loop: ask a strategy for runs, get them finished, tell it their records, store the plan, publish."""
