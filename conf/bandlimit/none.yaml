# Every frequency is kept.
