package textcnn;

/** A model file that cannot be used, or a text or a call that the model cannot take. */
public final class TextCnnException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  TextCnnException(String message) {
    super(message);
  }
}
