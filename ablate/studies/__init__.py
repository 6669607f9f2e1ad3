"""The engine behind `ablate.study`, `ablate.train` and `ablate.load`: spec, plan, runs, records, report."""
