"""Asking the teachers that read texts. They are slow, so a run asks them once."""

from textcnn_training.data.dataset import TransferSet
from textcnn_training.data.splitting import Split
from textcnn_training.data.tokenized import TokenizedSplit
from textcnn_training.plan import Plan
from textcnn_training.pretrained.start import Start
from textcnn_training.run import TrainingRun
from textcnn_training.teachers.fine_tuned import FineTunedEncoder
from textcnn_training.teachers.teacher import ask
from textcnn_training.teachers.transfer_texts import transfer_texts


def teach(
    split: Split, data: TokenizedSplit, *, start: Start, plan: Plan, run: TrainingRun
) -> TransferSet | None:
    """Fine-tune the encoder and have it label texts, or take that from an interrupted run."""
    settings, encoder = plan.recipe.distillation, start.encoder
    if not settings.encoder_tokens or encoder is None or start.encoder_vectors is None:
        return None
    if run.state.transfer_set:
        return run.state.transfer_set
    texts = transfer_texts(
        split.train.texts,
        unlabeled=plan.unlabeled,
        budget=int(settings.transfer_tokens / encoder.relative_cost),
        vocabulary=data.vocabulary,
        vectors=start.encoder_vectors,
        random=run.reseed("transfer"),
    )
    sequences = data.encode(texts)
    fine_tuned = FineTunedEncoder(encoder, data.train.label_count, run)
    budget = int(settings.encoder_tokens / encoder.relative_cost)
    fine_tuned.fit(split.train.texts, data, budget=budget, to_label=len(sequences.ids))
    teachers = [fine_tuned]
    run.state.transfer_set = TransferSet(
        sequences,
        logits=ask(teachers, texts),
        valid_logits=ask(teachers, split.valid.texts),
        token_vectors=fine_tuned.token_vectors(data.vocabulary.tokens).half(),
    )
    run.save_state()
    return run.state.transfer_set
