"""The values that every part passes around: texts, token ids, labels, tasks and examples."""
