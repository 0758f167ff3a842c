"""The commands that need the train extra. torch is imported only once one of them runs."""
