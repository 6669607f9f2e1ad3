"""The audio to score in, other than clean: noisy, reverberant, or recorded in deployment."""
