"""Step 4: from the whole column of labels to what each row says."""
