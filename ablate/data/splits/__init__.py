"""Which clips train, validate and test, and what two splits must not share."""
