"""Step 3: reading and writing each format's rows."""
