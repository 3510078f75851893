"""Training DMNet from folders in the challenge's layout."""
