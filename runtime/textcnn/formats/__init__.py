"""Reading and writing data files. One reader serves every command."""
