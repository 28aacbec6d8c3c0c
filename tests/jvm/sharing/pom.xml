<!-- Delta Sharing's connector for the Spark in ../spark. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>tarn</groupId>
  <artifactId>sharing-suite</artifactId>
  <version>0</version>
  <dependencies>
    <dependency>
      <groupId>io.delta</groupId>
      <artifactId>delta-sharing-spark_4.1_2.13</artifactId>
      <version>4.3.1</version>
    </dependency>
  </dependencies>
</project>
