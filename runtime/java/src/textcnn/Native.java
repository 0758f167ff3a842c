package textcnn;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;

/** The C library, which the jar holds for each platform. jni.c is the other side. */
final class Native {
  // What a call asks for.
  static final int ALL_SCORES = 0;
  static final int BEST_LABELS = 1;
  static final int PASSING_LABELS = 2;
  static final int NO_LABEL = -1;
  static final int MAX_FILE_BYTES = 512 << 20;

  private static boolean loaded;

  private Native() {}

  static synchronized void load() {
    if (loaded) {
      return;
    }
    String platform = platform();
    try (InputStream library = Native.class.getResourceAsStream("native/" + platform)) {
      if (library == null) {
        throw new TextCnnException("this jar has no library for " + platform + ".");
      }
      // A new folder that only this user can write to, so that nobody can swap the file.
      Path folder = Files.createTempDirectory("textcnn");
      Path file = folder.resolve(System.mapLibraryName("textcnn_jni"));
      try {
        Files.copy(library, file);
        System.load(file.toAbsolutePath().toString());
      } finally {
        deleteNowOrOnExit(folder, file);
      }
    } catch (IOException error) {
      throw new UncheckedIOException("cannot unpack the library; check java.io.tmpdir", error);
    }
    loaded = true;
  }

  /** Windows keeps a library's file while it is loaded. */
  private static void deleteNowOrOnExit(Path folder, Path file) {
    file.toFile().delete();
    if (!folder.toFile().delete()) {
      folder.toFile().deleteOnExit();
      file.toFile().deleteOnExit();
    }
  }

  private static String platform() {
    String processor = System.getProperty("os.arch").replace("amd64", "x86_64");
    String system = System.getProperty("os.name").toLowerCase(Locale.ROOT).split(" ")[0];
    return processor + "-" + system;
  }

  static native long open(byte[] file);

  static native void close(long model);

  static native int task(long model);

  static native int labelCount(long model);

  static native byte[] label(long model, int label);

  /** Fills so many places of labels and scores for each text. */
  static native void ask(
      long model, int question, byte[][] texts, int width, int[] labels, float[] scores);

  /** Returns each phrase's start and end in bytes, and its contribution. */
  static native double[] explain(long model, byte[] text, int label, boolean against, int most);
}
