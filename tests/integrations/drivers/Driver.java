import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import textcnn.Model;
import textcnn.Prediction;
import textcnn.Scored;
import textcnn.Task;

/** Answers through the jar: Driver MODEL TEXTS MODE. languages.py has the protocol. */
public final class Driver {
  /** Prints a line for each text. */
  public static void main(String[] arguments) throws IOException {
    List<String> texts = readTexts(Path.of(arguments[1]));
    Model model = Model.open(Path.of(arguments[0]));
    try (model) {
      if (arguments[2].equals("time")) {
        timeSecondHalf(model, texts);
        return;
      }
      boolean explains = arguments[2].equals("explain");
      texts.parallelStream()
          .map(text -> "{" + answer(model, text) + (explains ? reasons(model, text) : "") + "}")
          .forEachOrdered(System.out::println);
    }
    model.close();
    try {
      model.explain("a");
    } catch (IllegalStateException expected) {
      return;
    }
    throw new AssertionError("a closed model answered");
  }

  /** The texts are UTF-16 here, which keeps a lone surrogate. */
  private static List<String> readTexts(Path path) throws IOException {
    ByteBuffer file = ByteBuffer.wrap(Files.readAllBytes(path)).order(ByteOrder.LITTLE_ENDIAN);
    List<String> texts = new ArrayList<>();
    while (file.hasRemaining()) {
      char[] text = new char[file.getInt() / 2];
      file.asCharBuffer().get(text);
      file.position(file.position() + 2 * text.length);
      texts.add(new String(text));
    }
    return texts;
  }

  private static String answer(Model model, String text) {
    if (model.task() == Task.NUMERIC) {
      return "\"scores\": " + Arrays.toString(model.predict(List.of(text))).replace("NaN", "null");
    }
    Prediction prediction = model.classify(text);
    List<Scored> best = model.topK(List.of("other", text), 2).get(1);
    return String.format(
        "\"scores\": %s, \"labels\": %s, \"labels_score\": %s, \"top\": %s, \"top_score\": %s",
        Arrays.toString(model.predictProba(List.of("other", text))[1]),
        prediction.labels().stream().map(model.labels()::indexOf).toList(),
        prediction.score(),
        best.stream().map(Scored::label).map(model.labels()::indexOf).toList(),
        best.get(0).score());
  }

  private static String reasons(Model model, String text) {
    return String.format(
        ", \"for\": %s, \"against\": %s", phrases(model, text, false), phrases(model, text, true));
  }

  private static List<List<Object>> phrases(Model model, String text, boolean against) {
    return model.explain(text, null, 2, against).stream()
        .map(each -> List.<Object>of(2 * each.start(), 2 * each.end(), each.contribution()))
        .toList();
  }

  /** Warms up on the first half. */
  private static void timeSecondHalf(Model model, List<String> texts) {
    long started = 0;
    for (int start = 0; start < texts.size(); start += 1000) {
      if (start == texts.size() / 2) {
        started = System.nanoTime();
      }
      model.predictProba(texts.subList(start, start + 1000));
    }
    System.out.println((System.nanoTime() - started) / 1e9);
  }
}
