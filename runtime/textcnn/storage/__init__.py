"""Files on this machine and behind URLs, written so that nothing is lost."""
