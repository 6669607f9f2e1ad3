"""What every transform stands on: the batch, the base class, parameters, random numbers and configs."""
