"""The `.textcnn` file: its archive, its manifest and its graphs, as docs/format.md has them."""
