"""Export, and what chains training to it. Internal; importing the package loads no torch."""
