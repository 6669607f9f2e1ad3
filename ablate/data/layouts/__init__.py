"""The ways in which corpora are laid out. Each is a module with `fits(source)` and `read(source)`."""
