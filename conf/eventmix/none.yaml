# No event mixing.
