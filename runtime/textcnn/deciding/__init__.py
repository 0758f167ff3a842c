"""From scores to each text's best labels, and to its answer."""
