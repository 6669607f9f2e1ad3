"""What other toolkits compute, and their configs, in our terms."""
