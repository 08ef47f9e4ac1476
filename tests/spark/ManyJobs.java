package sluice.spark;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.TreeMap;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;

/**
 * Runs many jobs in one application, since each application takes long to start. A line of input is a task
 * size, a folder for what the job prints, and the words that Main takes; a line of output is an exit status.
 * The line "forget" drops the earliest stage's stored pieces, as the loss of their executors would.
 */
public final class ManyJobs {
  public static void main(String[] unused) throws IOException {
    BufferedReader lines = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    try (JavaSparkContext spark = new JavaSparkContext(Main.configure(new SparkConf(), 0))) {
      for (String line; (line = lines.readLine()) != null; ) {
        if (line.equals("forget")) {
          new TreeMap<>(spark.getPersistentRDDs()).firstEntry().getValue().unpersist(true);
          System.out.println(0);
        } else {
          List<byte[]> words = Arrays.stream(line.split(" ")).map(Main::decode).toList();
          new Thread(() -> System.out.println(run(spark, words))).start();
        }
      }
    }
  }

  private static int run(JavaSparkContext spark, List<byte[]> words) {
    SparkConf conf = spark.getConf().set("spark.sluice.taskSize", text(words.get(0)));
    try (PrintStream out = new PrintStream(text(words.get(1)) + "/out");
        PrintStream err = new PrintStream(text(words.get(1)) + "/err")) {
      try {
        return new Driver(Path.of(text(words.get(2))), List.copyOf(words.subList(3, words.size())), conf,
            memory -> spark).run(out, err);
      } catch (JobFailure failure) {
        err.println(failure.getMessage());
        return 1;
      }
    } catch (IOException | InterruptedException | RuntimeException failure) {
      failure.printStackTrace();
      return -1;
    }
  }

  private static String text(byte[] word) {
    return new String(word, StandardCharsets.UTF_8);
  }
}
