import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * Starts Spark with a properties file, runs each line of input as SQL, and answers each with a line of JSON. A line that
 * is a JSON object instead copies what is new in a stream, since Spark has no SQL for that.
 */
public class SqlLines {
  public static void main(String[] args) throws Exception {
    var answers = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    System.setOut(System.err);
    var settings = new Properties();
    settings.load(Files.newBufferedReader(Path.of(args[0])));
    var builder = SparkSession.builder();
    settings.stringPropertyNames().forEach(name -> builder.config(name, settings.getProperty(name)));
    try (var spark = builder.getOrCreate()) {
      var statements = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
      var json = new ObjectMapper();
      for (String statement; (statement = statements.readLine()) != null; ) {
        answers.println(json.writeValueAsString(answer(spark, statement)));
      }
    }
    System.exit(0);
  }

  record Stream(String format, Map<String, String> options, String target) {
    void copy(SparkSession spark) throws Exception {
      var source = spark.readStream().format(format).options(options).load();
      var query = source.writeStream().option("checkpointLocation", target + ".checkpoint").start(target);
      try {
        query.processAllAvailable();
      } finally {
        query.stop();
      }
    }
  }

  private static Map<String, Object> answer(SparkSession spark, String statement) {
    try {
      List<List<String>> rows = new ArrayList<>();
      if (statement.startsWith("{")) {
        new ObjectMapper().readValue(statement, Stream.class).copy(spark);
        return Map.of("rows", rows);
      }
      for (Row row : spark.sql(statement).collectAsList()) {
        List<String> cells = new ArrayList<>();
        for (int i = 0; i < row.length(); i++) {
          cells.add(Objects.toString(row.get(i), null));
        }
        rows.add(cells);
      }
      return Map.of("rows", rows);
    } catch (Throwable failure) {
      failure.printStackTrace();
      var causes = new StringBuilder();
      for (var cause = failure; cause != null; cause = cause.getCause()) {
        causes.append(cause).append('\n');
      }
      return Map.of("error", causes.toString());
    }
  }
}
