# No packet is lost.
