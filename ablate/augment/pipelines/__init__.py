"""Several transforms as one: containers, their recipe files, and what each member changes."""
