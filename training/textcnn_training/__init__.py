"""Training, with PyTorch. Internal: users reach it through `textcnn train` and the estimator."""
