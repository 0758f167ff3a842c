"""Step 2: deciding once how an input is read."""
