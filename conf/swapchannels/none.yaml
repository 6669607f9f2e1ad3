# The channels keep their order.
