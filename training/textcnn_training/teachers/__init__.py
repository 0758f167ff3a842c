"""Other models that the network learns from, where validation shows that they know more."""
