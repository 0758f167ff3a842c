package textcnn;

/** What a model predicts. */
public enum Task {
  SINGLE_LABEL,
  MULTI_LABEL,
  NUMERIC
}
