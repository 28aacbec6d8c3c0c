package engine

import (
	"errors"
	"regexp"

	"tarn/dialect/scalar"
	"tarn/engine/sqlgen"
	"tarn/engine/worker"
	"tarn/internal/errs"
)

// Generated SQL and the kernels raise errors that already have a class.
var raised = regexp.MustCompile(`(?s)^Invalid Input Error: (` + sqlgen.PrivateMark + `)?\[([A-Z_.]+)\] (.*)`)

// failures turns DuckDB's messages into Spark's classes. DuckDB's own text is never passed on, because it
// can quote paths and generated SQL.
var failures = []struct {
	pattern *regexp.Regexp
	meaning *errs.Error
}{
	{regexp.MustCompile(`^Invalid Input Error: Division by zero in expression \(\S+ % `), scalar.ErrRemainderByZero},
	{regexp.MustCompile(`^Invalid Input Error: Division by zero`), scalar.ErrDivideByZero},
	{regexp.MustCompile(`^(Out of Range|Conversion) Error: .*DECIMAL\(\d+(,\d+)?\)( failed| when|\s\(|$|\n)`),
		errs.Invalidf("NUMERIC_VALUE_OUT_OF_RANGE", "A value has too many digits for its DECIMAL type.")},
	{regexp.MustCompile(`^Conversion Error: (Type .* can't be cast|Failed to cast decimal|Could not cast value)`),
		errs.Invalidf("CAST_OVERFLOW", "A value is out of the range of the type that it is cast to. Use try_cast to get NULL instead.")},
	{regexp.MustCompile(`^(Out of Range|Conversion|Invalid Input) Error: .*(?i:date|timestamp|interval)`),
		errs.Invalidf("DATETIME_OVERFLOW", "A date, timestamp or interval is out of range.")},
	{regexp.MustCompile(`^Out of Range Error: Overflow in \w+ of INT(8|16) `),
		errs.Invalidf("BINARY_ARITHMETIC_OVERFLOW", "A result is out of the range of TINYINT or SMALLINT. Cast an operand to INT.")},
	{regexp.MustCompile(`^Out of Range Error: (Overflow|.* is out of range)`),
		errs.Invalidf("ARITHMETIC_OVERFLOW", "A result is out of the range of its type. Cast an operand to a wider one.")},
	{regexp.MustCompile(`^Conversion Error: Failure in decode`),
		errs.Invalidf("INVALID_UTF8_STRING", "A BINARY value is not UTF-8, so it cannot be a STRING. Use try_cast to get NULL instead.")},
	{regexp.MustCompile(`^Invalid Input Error: More than one row returned by a subquery`),
		errs.Invalidf("SCALAR_SUBQUERY_TOO_MANY_ROWS", "A subquery used as a value returned more than one row.")},
	{regexp.MustCompile(`^Invalid Input Error: Map keys must be unique`), errs.Invalidf("DUPLICATED_MAP_KEY", "A map has the same key twice.")},
	{regexp.MustCompile(`^Invalid Input Error: Map keys can ?not be NULL`), errs.Invalidf("NULL_MAP_KEY", "A map's key cannot be NULL.")},
	{regexp.MustCompile(`^Invalid Input Error: The map key list does not align`),
		errs.Invalidf("INVALID_PARAMETER_VALUE", "A map needs as many keys as values.")},
	{regexp.MustCompile(`^Parser Error: (Max expression depth|.*(?i:recursion|stack|depth))`), errs.Limitf("The query is nested too deeply.")},
	{regexp.MustCompile(`Error: Like pattern must not end with escape`),
		errs.Invalidf("INVALID_FORMAT.ESC_AT_THE_END", "A LIKE pattern cannot end with its escape character.")},
	{regexp.MustCompile(`^(Out of Memory Error|Out of Range Error: (Cannot create a string|.*string size))`),
		errs.New(errs.TooLarge, "OUT_OF_MEMORY", "The query needs more memory than the engine has.")},
	{regexp.MustCompile(`^IO Error: .*No space left`), errs.New(errs.Unavailable, "DISK_FULL", "The server's disk is full.")},
	{regexp.MustCompile(`^IO Error|Error: .*(?i:parquet|thrift|TProtocolException|decompression|magic bytes)`),
		errs.Invalidf("FAILED_READ_FILE", "A data file is missing or corrupt.")},
	{regexp.MustCompile(`^Not implemented Error|^Binder Error: .*(?i:correlat|subquer|lateral|grouping)`),
		errs.Unsupportedf("This use of a subquery, lateral join or grouping function")},
}

func translate(err error) error {
	message, ok := errors.AsType[worker.EngineError](err)
	if !ok {
		return err
	}
	if match := raised.FindStringSubmatch(string(message)); match != nil {
		if match[1] != "" {
			return scalar.Concealed(match[2]) // with no cause, so that not even the log has the hidden value
		}
		return errs.Invalidf(match[2], "%s", match[3])
	}
	for _, failure := range failures {
		if failure.pattern.MatchString(string(message)) {
			meaning := *failure.meaning
			if meaning.Code == errs.Invalid && meaning.Class != "FAILED_READ_FILE" {
				return &meaning // DuckDB's text would bring values, even hidden ones, into the log
			}
			return meaning.Because(err)
		}
	}
	return err
}
