package textcnn;

/** The stretch {@code text.substring(start, end)}, and what it adds to a label's logit. */
public record Phrase(int start, int end, double contribution) {}
