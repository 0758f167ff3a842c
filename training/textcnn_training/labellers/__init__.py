"""Teachers that stand in for the user's labels: a classifier, or the labels' names."""
