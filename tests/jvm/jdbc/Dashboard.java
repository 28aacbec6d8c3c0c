import java.sql.*;

/**
 * Does what a BI tool does: browses down to the table that its argument names, and runs a prepared query on it.
 * Each line of its input is the URL of one analyst, and gives one line of output.
 */
public class Dashboard {
  public static void main(String[] args) throws Exception {
    String[] name = args[0].split("\\.");
    for (String url : new String(System.in.readAllBytes()).split("\n")) {
      try (Connection connection = DriverManager.getConnection(url)) {
        DatabaseMetaData metadata = connection.getMetaData();
        String quote = metadata.getIdentifierQuoteString();
        String table = quote + String.join(quote + "." + quote, name) + quote;
        String seen = column(metadata.getCatalogs(), "TABLE_CAT")
            + "; " + column(metadata.getSchemas(name[0], "%"), "TABLE_SCHEM")
            + "; " + column(metadata.getTables(name[0], name[1], "%", new String[] {"TABLE"}), "TABLE_NAME")
            + "; " + column(metadata.getColumns(name[0], name[1], name[2], "%"), "COLUMN_NAME");
        try (PreparedStatement query = connection.prepareStatement(
            "SELECT t.email FROM (SELECT * FROM " + table + ") t GROUP BY 1, t.region HAVING SUM(t.revenue) > ? ORDER BY t.region LIMIT 1000")) {
          query.setInt(1, 0);
          System.out.println(seen + "; " + column(query.executeQuery(), "email"));
        }
      }
    }
  }

  static String column(ResultSet result, String name) throws SQLException {
    StringBuilder values = new StringBuilder();
    try (result) {
      while (result.next()) {
        values.append(values.length() == 0 ? "" : " ").append(result.getString(name));
      }
    }
    return values.toString();
  }
}
