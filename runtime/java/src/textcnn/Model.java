package textcnn;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * A text classifier. Threads may share it.
 *
 * <pre>{@code
 * try (Model model = Model.open(Path.of("tickets.textcnn"))) {
 *   System.out.println(model.classify("I was charged twice").label().orElse("unsure"));
 * }
 * }</pre>
 *
 * <p>Methods throw TextCnnException for a text over 16 MiB or a call that does not fit the task,
 * and IllegalStateException once the model is closed.
 */
public final class Model implements AutoCloseable {
  private static final int TEXTS_AT_ONCE = 256;
  private static final int BYTES_AT_ONCE = 1 << 18;
  private static final Cleaner CLEANER = Cleaner.create();

  private final long handle;
  private final Task task;
  private final List<String> labels;
  private final Cleaner.Cleanable cleanable;
  private final ReadWriteLock lock = new ReentrantReadWriteLock();
  private boolean closed;

  private Model(long handle) {
    this.handle = handle;
    cleanable = CLEANER.register(this, () -> Native.close(handle));
    task = Task.values()[Native.task(handle)];
    labels =
        IntStream.range(0, Native.labelCount(handle))
            .mapToObj(label -> new String(Native.label(handle, label), UTF_8))
            .toList();
  }

  /** Reads a model file. Throws TextCnnException, with the reason, if it cannot be used. */
  public static Model open(Path file) throws IOException {
    try (InputStream stream = Files.newInputStream(file)) {
      return open(stream.readNBytes(Native.MAX_FILE_BYTES + 1));
    } catch (TextCnnException error) {
      throw new TextCnnException(file + ": " + error.getMessage());
    }
  }

  /** Opens a model file's contents, such as a resource's. */
  public static Model open(byte[] file) {
    Native.load();
    return new Model(Native.open(Objects.requireNonNull(file)));
  }

  /** Tells what the model predicts. */
  public Task task() {
    return task;
  }

  /** Lists the labels, in the order of predictProba's scores. */
  public List<String> labels() {
    return labels;
  }

  /** Gives a text the labels that pass the model's thresholds. */
  public Prediction classify(String text) {
    return classify(List.of(text)).get(0);
  }

  /** Gives each text the labels that pass the model's thresholds. */
  public List<Prediction> classify(List<String> texts) {
    int width = task == Task.MULTI_LABEL ? labels.size() : 1;
    return ask(
        Native.PASSING_LABELS,
        texts,
        width,
        (found, scores, start) -> {
          int[] row = Arrays.copyOfRange(found, start, start + width);
          IntStream passing = Arrays.stream(row).takeWhile(label -> label != Native.NO_LABEL);
          return new Prediction(passing.mapToObj(labels::get).toList(), scores[start]);
        });
  }

  /** Gives each text's best labels, best first, whatever the thresholds. */
  public List<List<Scored>> topK(List<String> texts, int count) {
    if (count < 1) {
      throw new IllegalArgumentException("count must be 1 or more, not " + count);
    }
    int width = Math.min(count, labels.size());
    return ask(
        Native.BEST_LABELS,
        texts,
        width,
        (found, scores, start) ->
            IntStream.range(start, start + width)
                .mapToObj(at -> new Scored(labels.get(found[at]), scores[at]))
                .toList());
  }

  /** Gives each text's probability for each of the labels. */
  public float[][] predictProba(List<String> texts) {
    if (task == Task.NUMERIC) {
      throw new TextCnnException("this model predicts a number, and has no labels. Use predict.");
    }
    int width = labels.size();
    RowReader<float[]> row = (found, scores, at) -> Arrays.copyOfRange(scores, at, at + width);
    return ask(Native.ALL_SCORES, texts, width, row).toArray(new float[0][]);
  }

  /** Gives a numeric model's number for each text. */
  public double[] predict(List<String> texts) {
    if (task != Task.NUMERIC) {
      throw new TextCnnException("this model gives labels, not a number. Use classify.");
    }
    List<Float> values = ask(Native.ALL_SCORES, texts, 1, (found, scores, at) -> scores[at]);
    return values.stream().mapToDouble(Float::doubleValue).toArray();
  }

  /** Gives the three phrases that speak most for the model's answer. */
  public List<Phrase> explain(String text) {
    return explain(text, null, 3, false);
  }

  /**
   * Gives the phrases that weigh most for a label or against it, strongest first. No two overlap.
   *
   * @param label null for the model's answer
   */
  public List<Phrase> explain(String text, String label, int count, boolean against) {
    int position = label == null ? Native.NO_LABEL : labels.indexOf(label);
    if (label != null && position < 0) {
      throw new TextCnnException("the model has no label \"" + label + "\".");
    }
    byte[] bytes = Utf8.encode(text);
    int most = Math.max(0, Math.min(count, text.length()));
    double[] found = whileOpen(() -> Native.explain(handle, bytes, position, against, most));
    List<Phrase> phrases = new ArrayList<>();
    for (int at = 0; at < found.length; at += 3) {
      int start = Utf8.charsIn(bytes, (int) found[at]);
      int end = Utf8.charsIn(bytes, (int) found[at + 1]);
      phrases.add(new Phrase(start, end, found[at + 2]));
    }
    return phrases;
  }

  /** Frees the model's memory, once the calls that are running have ended. */
  @Override
  public void close() {
    lock.writeLock().lock();
    try {
      closed = true;
      cleanable.clean();
    } finally {
      lock.writeLock().unlock();
    }
  }

  /** Reads one text's results, which begin at this place. */
  private interface RowReader<T> {
    T read(int[] labels, float[] scores, int start);
  }

  private <T> List<T> ask(int question, List<String> texts, int width, RowReader<T> reader) {
    List<T> rows = new ArrayList<>(texts.size());
    for (Iterator<String> rest = texts.iterator(); rest.hasNext(); ) {
      byte[][] batch = nextBatch(rest);
      int[] found = new int[batch.length * width];
      float[] scores = new float[batch.length * width];
      whileOpen(
          () -> {
            Native.ask(handle, question, batch, width, found, scores);
            return null;
          });
      for (int row = 0; row < batch.length; row++) {
        rows.add(reader.read(found, scores, row * width));
      }
    }
    return rows;
  }

  private static byte[][] nextBatch(Iterator<String> texts) {
    List<byte[]> batch = new ArrayList<>();
    long size = 0;
    while (texts.hasNext() && batch.size() < TEXTS_AT_ONCE && size < BYTES_AT_ONCE) {
      byte[] text = Utf8.encode(texts.next());
      batch.add(text);
      size += text.length;
    }
    return batch.toArray(new byte[0][]);
  }

  private <T> T whileOpen(Supplier<T> call) {
    lock.readLock().lock();
    try {
      if (closed) {
        throw new IllegalStateException("the model is closed");
      }
      return call.get();
    } finally {
      lock.readLock().unlock();
      Reference.reachabilityFence(this);
    }
  }
}
