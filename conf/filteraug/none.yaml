# The bands of the features keep their levels.
