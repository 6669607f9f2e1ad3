# No time warp.
