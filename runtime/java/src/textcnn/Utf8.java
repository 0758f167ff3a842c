package textcnn;

import static java.nio.charset.StandardCharsets.UTF_8;

/** Texts as the kernel reads them. JNI's own UTF-8 differs on NUL and on emoji. */
final class Utf8 {
  private static final int REPLACEMENT = 0xFFFD;

  private Utf8() {}

  /** Java would make a question mark of a lone surrogate, where other runtimes read U+FFFD. */
  static byte[] encode(String text) {
    if (!hasSurrogate(text)) {
      return text.getBytes(UTF_8);
    }
    int[] points = text.codePoints().map(Utf8::replacedIfSurrogate).toArray();
    return new String(points, 0, points.length).getBytes(UTF_8);
  }

  /** Counts the chars that so many of these bytes make. */
  static int charsIn(byte[] text, int size) {
    return new String(text, 0, size, UTF_8).length();
  }

  private static int replacedIfSurrogate(int point) {
    return Character.getType(point) == Character.SURROGATE ? REPLACEMENT : point;
  }

  private static boolean hasSurrogate(String text) {
    for (int at = 0; at < text.length(); at++) {
      if (Character.isSurrogate(text.charAt(at))) {
        return true;
      }
    }
    return false;
  }
}
