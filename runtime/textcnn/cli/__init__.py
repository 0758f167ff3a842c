"""The `textcnn` command. Commands parse, call the library and print."""
