package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

const (
	sparkProject  = "tests/jvm/spark"
	sparkSettings = `spark.master local[*]
spark.driver.host 127.0.0.1
spark.driver.bindAddress 127.0.0.1
spark.ui.enabled false
spark.log.level ERROR
spark.sql.autoBroadcastJoinThreshold 64m
spark.sql.shuffle.partitions %d
`
)

// startSpark runs Spark in local mode, with a view on the Parquet files of each of Tarn's tables.
func (b *bench) startSpark(ctx context.Context) (_ contender, stop func(), _ error) {
	folders, err := b.folders(ctx)
	if err != nil {
		return contender{}, nil, err
	}
	if output, err := exec.CommandContext(ctx, "mvn", "-q", "-B", "-f", sparkProject, "dependency:copy-dependencies").CombinedOutput(); err != nil {
		return contender{}, nil, fmt.Errorf("fetch Spark: %w: %s", err, output)
	}
	dir := filepath.Dir(b.native)
	project, absErr := filepath.Abs(sparkProject)
	writeErr := os.WriteFile(filepath.Join(dir, "spark.conf"), fmt.Appendf(nil, sparkSettings, 2*runtime.NumCPU()), 0o600)
	java := exec.CommandContext(ctx, "java", "-Xmx8g", "-XX:+UseParallelGC", "--add-opens=java.base/sun.nio.ch=ALL-UNNAMED",
		"--add-opens=java.base/java.nio=ALL-UNNAMED", "--add-opens=java.base/sun.util.calendar=ALL-UNNAMED", "-Duser.timezone=UTC",
		"-cp", project+"/target/dependency/*", project+"/SqlLines.java", "spark.conf")
	java.Dir, java.Env = dir, append(os.Environ(), "SPARK_LOCAL_IP=127.0.0.1")
	statements, inErr := java.StdinPipe()
	output, outErr := java.StdoutPipe()
	if err := errors.Join(absErr, writeErr, inErr, outErr, java.Start()); err != nil {
		return contender{}, nil, err
	}
	stop = func() { _ = errors.Join(statements.Close(), java.Wait()) } // the answers have been checked
	answers := json.NewDecoder(output)
	spark := contender{"Spark", func(_ context.Context, sql string) ([][]string, error) {
		var answer struct {
			Rows  [][]string
			Error string
		}
		_, err := fmt.Fprintln(statements, strings.ReplaceAll(inSparkSQL(sql), "\n", " "))
		if err = errors.Join(err, answers.Decode(&answer)); err == nil && answer.Error != "" {
			err = errors.New(answer.Error)
		}
		return answer.Rows, err
	}}
	for table, folder := range folders {
		if _, err := spark.ask(ctx, fmt.Sprintf("CREATE TEMP VIEW %s USING parquet OPTIONS (path '%s/*.parquet')", table, folder)); err != nil {
			stop()
			return contender{}, nil, err
		}
	}
	return spark, stop, nil
}
