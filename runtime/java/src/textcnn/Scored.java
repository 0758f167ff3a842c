package textcnn;

/** A label with its probability. */
public record Scored(String label, float score) {}
