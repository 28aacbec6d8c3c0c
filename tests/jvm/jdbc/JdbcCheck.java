import java.math.BigDecimal;
import java.sql.*;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

/**
 * Drives Tarn with Apache Arrow's JDBC driver. Its input is a token. Its arguments are HOST:PORT, a catalog with a schema s,
 * a query that never ends, and the start of one that finds the statements that are being fetched.
 */
public class JdbcCheck {
  public static void main(String[] args) throws Exception {
    String url = "jdbc:arrow-flight-sql://" + args[0] + "?useEncryption=false";
    String token = new String(System.in.readAllBytes());
    try (Connection connection = DriverManager.getConnection(url, "token", token)) {
      statements(connection.createStatement(), args[1]);
      parameters(connection);
      metadata(connection.getMetaData(), args[1]);
      keys(connection, args[1]);
      // A connection fetches one result at a time.
      try (Connection other = DriverManager.getConnection(url + "&token=" + token)) {
        cancel(connection, other, args[2], args[3]);
      }
    }
    try {
      DriverManager.getConnection(url, "token", "wrong");
      throw new AssertionError("a wrong token was accepted");
    } catch (SQLException refused) {
      expect(true, refused.toString().contains("UNAUTHENTICATED"));
    }
    System.out.println("passed");
  }

  static void statements(Statement statement, String catalog) throws SQLException {
    expect(0, statement.executeUpdate("USE " + catalog + ".s"));
    statement.execute("CREATE TABLE t (id INT NOT NULL, name STRING, price DECIMAL(9, 2), day DATE, at TIMESTAMP)");
    expect(1, statement.executeUpdate("INSERT INTO t VALUES (1, 'a', 1.5, DATE '2024-02-29', TIMESTAMP '2024-02-29 01:02:03')"));
    expect("1|a|1.50|2024-02-29|2024-02-29 01:02:03.0", rows(statement.executeQuery("SELECT * FROM t")));
    expect("s|t|false", rows(statement.executeQuery("SHOW TABLES")));
    expect("", rows(statement.executeQuery("SELECT * FROM t WHERE false")));
    try {
      rows(statement.executeQuery("SELECT id / 0 FROM t"));
      throw new AssertionError("a division by zero had a result");
    } catch (SQLException failure) {
      expect(true, failure.getMessage().contains("[DIVIDE_BY_ZERO]"));
    }
  }

  static void parameters(Connection connection) throws SQLException {
    PreparedStatement insert = connection.prepareStatement("INSERT INTO t VALUES (?, ?, ?, ?, ?)");
    for (int id = 2; id <= 3; id++) {
      insert.setInt(1, id);
      insert.setString(2, id == 2 ? "it's" : null);
      insert.setBigDecimal(3, new BigDecimal("2.25"));
      insert.setDate(4, Date.valueOf("2001-02-03"));
      insert.setTimestamp(5, Timestamp.valueOf("2001-02-03 04:05:06.789"));
      insert.addBatch();
    }
    insert.executeBatch();
    insert.close();
    PreparedStatement select = connection.prepareStatement("SELECT * FROM t WHERE id >= ? ORDER BY id LIMIT ?");
    expect("price", select.getMetaData().getColumnName(3));
    select.setInt(1, 2);
    select.setInt(2, 1);
    expect("2|it's|2.25|2001-02-03|2001-02-03 04:05:06.789", rows(select.executeQuery()));
    select.setLong(1, (1L << 32) + 1);
    expect("", rows(select.executeQuery()));
    select.close();
    try (PreparedStatement delete = connection.prepareStatement("DELETE FROM t WHERE id < ?")) {
      delete.setInt(1, 3);
      expect(2, delete.executeUpdate());
    }
  }

  static void metadata(DatabaseMetaData metadata, String catalog) throws SQLException {
    expect("Tarn`", metadata.getDatabaseProductName() + metadata.getIdentifierQuoteString());
    expect(true, metadata.supportsFullOuterJoins() && metadata.supportsUnionAll() && !metadata.supportsTransactions());
    expect(true, rows(metadata.getCatalogs()).contains(catalog));
    expect("information_schema,s", rows(metadata.getSchemas(catalog, null), "TABLE_SCHEM"));
    expect("t|TABLE", rows(metadata.getTables(catalog, "s", "%", null), "TABLE_NAME", "TABLE_TYPE"));
    expect("TABLE,VIEW", rows(metadata.getTableTypes()));
    expect(
        "id|INT|NO,name|STRING|YES,price|DECIMAL(9,2)|YES,day|DATE|YES,at|TIMESTAMP|YES",
        rows(metadata.getColumns(catalog, "s", "t", null), "COLUMN_NAME", "TYPE_NAME", "IS_NULLABLE"));
  }

  static void keys(Connection connection, String catalog) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute("ALTER TABLE t ADD CONSTRAINT one PRIMARY KEY (id)");
      statement.execute("CREATE TABLE lines (t_id INT REFERENCES t)");
    }
    DatabaseMetaData metadata = connection.getMetaData();
    expect("id|1|one", rows(metadata.getPrimaryKeys(catalog, "s", "t"), "COLUMN_NAME", "KEY_SEQ", "PK_NAME"));
    String[] ends = {"FKTABLE_NAME", "FKCOLUMN_NAME", "PKTABLE_NAME", "PKCOLUMN_NAME"};
    expect("lines|t_id|t|id", rows(metadata.getImportedKeys(catalog, "s", "lines"), ends));
    expect("lines|t_id|t|id", rows(metadata.getExportedKeys(catalog, "s", "t"), ends));
    expect("lines|t_id|t|id", rows(metadata.getCrossReference(catalog, "s", "t", catalog, "s", "lines"), ends));
    expect("", rows(metadata.getImportedKeys(catalog, "s", "t")) + rows(metadata.getExportedKeys(catalog, "s", "lines")));
  }

  static void cancel(Connection connection, Connection other, String endless, String fetched) throws Exception {
    try (Statement statement = connection.createStatement(); Statement watcher = other.createStatement()) {
      FutureTask<String> query = new FutureTask<>(() -> rows(statement.executeQuery(endless + " -- jdbc")));
      new Thread(query).start();
      while (!query.isDone() && rows(watcher.executeQuery(fetched + " LIKE '%-- jdbc'")).isEmpty()) {
        Thread.sleep(100);
      }
      statement.cancel();
      try {
        expect("", query.get());
      } catch (ExecutionException canceled) {
        expect(true, canceled.getCause() instanceof SQLException);
      }
    }
  }

  /** Joins the named columns, or all, with bars, and rows with commas. */
  static String rows(ResultSet result, String... names) throws SQLException {
    List<String> rows = new ArrayList<>();
    try (result) {
      while (result.next()) {
        List<String> cells = new ArrayList<>();
        for (int i = 0; i < (names.length > 0 ? names.length : result.getMetaData().getColumnCount()); i++) {
          cells.add(names.length > 0 ? result.getString(names[i]) : result.getString(i + 1));
        }
        rows.add(String.join("|", cells));
      }
    }
    return String.join(",", rows);
  }

  static void expect(Object wanted, Object got) {
    if (!Objects.equals(wanted, got)) {
      throw new AssertionError("got " + got + ", want " + wanted);
    }
  }
}
