package textcnn;

/** The stretch of a text from start up to end, and what it adds to a label's logit. */
public record Phrase(int start, int end, double contribution) {}
