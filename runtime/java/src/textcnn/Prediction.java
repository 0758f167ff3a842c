package textcnn;

import java.util.List;
import java.util.Optional;

/**
 * The model's own decision about a text.
 *
 * @param labels those that pass their thresholds, best first; several only from a multi-label model
 * @param score that of the first label or, with none, the highest
 */
public record Prediction(List<String> labels, float score) {
  /** Returns the best label that passes its threshold, if one does. */
  public Optional<String> label() {
    return labels.stream().findFirst();
  }
}
