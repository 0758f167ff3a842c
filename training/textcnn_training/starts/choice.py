"""The one place that asks where a network comes from."""

from textcnn_training.corpus.sources import Sources
from textcnn_training.options import TrainingOptions
from textcnn_training.run import TrainingRun
from textcnn_training.starts.continued import ContinuedStart
from textcnn_training.starts.fresh import FreshStart
from textcnn_training.starts.start import Start


def choose_start(sources: Sources, options: TrainingOptions, run: TrainingRun) -> Start:
    if options.start_from:
        return ContinuedStart(options.start_from, options.recipe.embedding, run)
    return FreshStart(sources, options, run)
