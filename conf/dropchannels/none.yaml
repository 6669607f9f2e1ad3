# No channel is silenced.
