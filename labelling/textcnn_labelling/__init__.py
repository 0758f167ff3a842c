"""`textcnn label`: from a pile of texts to a model, on a local page."""
