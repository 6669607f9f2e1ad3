# Each clip keeps its own statistics.
