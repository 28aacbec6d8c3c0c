package analyze

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"tarn/catalog/datatype"
	"tarn/dialect/scalar"
)

var timeFunctions = slices.Concat(intervalFunctions, timeWindowFunctions, []function{
	{names: "current_timestamp now getdate", build: func(inv *invocation) Expr { return inv.now(datatype.Timestamp) }},
	{names: "current_date curdate", build: func(inv *invocation) Expr { return inv.now(datatype.Date) }},
	{names: "localtimestamp", build: func(inv *invocation) Expr { return inv.now(datatype.TimestampNTZ) }},
	{names: "to_date try_to_date to_timestamp try_to_timestamp to_timestamp_ltz to_timestamp_ntz", params: "any", build: toTime},
	{names: "to_date try_to_date to_timestamp try_to_timestamp to_timestamp_ltz to_timestamp_ntz", params: "any string", build: toTime},
	{names: "unix_timestamp", build: func(inv *invocation) Expr { return &Literal{datatype.Long, inv.readClock().Unix()} }},
	{names: "unix_timestamp to_unix_timestamp", params: "any string", defaults: []Expr{plainPattern}, build: func(inv *invocation) Expr {
		return newCall(datatype.Long, "(epoch_us($0) // 1000000)", inv.use("to_timestamp", inv.args...))
	}},
	{names: "date_format", params: "timestamp string", build: inSessionZone(datatype.String, "tarn_date_format($*)")},
	{names: "from_unixtime", params: "bigint string", defaults: []Expr{plainPattern},
		build: inSessionZone(datatype.String, "tarn_date_format($0 * 1000000, $1, $2)")},
	{names: "timestamp_seconds", params: "number", build: func(inv *invocation) Expr {
		switch seconds, t := inv.args[0], inv.args[0].Type(); {
		case t.IsFloating():
			return coerce(newCall(t, "CASE WHEN isfinite($0) THEN $0 END", seconds), datatype.Timestamp)
		case t.Scale > 6:
			return coerce(newCall(t, "CASE WHEN $0 <> round($0, 6) THEN "+
				raise("INVALID_PARAMETER_VALUE", "A timestamp holds at most 6 places of a second.")+" ELSE $0 END", seconds), datatype.Timestamp)
		default:
			return coerce(seconds, datatype.Timestamp)
		}
	}},
	{names: "timestamp_millis", params: "integral", result: datatype.Timestamp, sql: "make_timestamptz(CAST($0 AS BIGINT) * 1000)"},
	{names: "timestamp_micros", params: "integral", result: datatype.Timestamp, sql: "make_timestamptz(CAST($0 AS BIGINT))"},
	{names: "unix_seconds", params: "timestamp", build: func(inv *invocation) Expr { return coerce(inv.args[0], datatype.Long) }},
	{names: "unix_millis", params: "timestamp", result: datatype.Long,
		sql: "CAST(floor(CAST(epoch_us($0) AS DECIMAL(19,0)) * 0.001) AS BIGINT)"},
	{names: "unix_micros", params: "timestamp", result: datatype.Long, sql: "epoch_us($0)"},
	{names: "unix_date", params: "date", result: datatype.Int, sql: asInt("$0 - DATE '1970-01-01'")},
	{names: "date_from_unix_date", params: "int", result: datatype.Date, sql: "(DATE '1970-01-01' + $0)"},
	{names: "from_utc_timestamp", params: "timestamp string", result: datatype.Timestamp, sql: "make_timestamptz(tarn_from_utc($*))"},
	{names: "to_utc_timestamp", params: "timestamp string", result: datatype.Timestamp, sql: "make_timestamptz(tarn_to_utc($*))"},
	{names: "convert_timezone", params: "string datetime", build: func(inv *invocation) Expr {
		return inv.use(inv.name, inv.zoneName(), inv.args[0], inv.args[1])
	}},
	{names: "convert_timezone", params: "string string datetime", result: datatype.TimestampNTZ,
		sql: "make_timestamp(tarn_from_utc(tarn_to_utc($2, $0), $1))"},
	{names: "make_date", params: "int int int", result: datatype.Date, sql: "CAST(make_timestamp(tarn_make_timestamp($*, 0, 0, 0)) AS DATE)"},
	{names: "make_timestamp make_timestamp_ltz", params: "int int int int int number", build: func(inv *invocation) Expr {
		return inv.fromWallClock(inv.use("make_timestamp_ntz", inv.args...), datatype.Timestamp)
	}},
	{names: "make_timestamp make_timestamp_ltz", params: "int int int int int number string", build: func(inv *invocation) Expr {
		return newCall(datatype.Timestamp, "make_timestamptz(tarn_to_utc($*))", inv.use("make_timestamp_ntz", inv.args[:6]...), inv.args[6])
	}},
	{names: "make_timestamp_ntz", params: "int int int int int number", build: func(inv *invocation) Expr {
		return newCall(datatype.TimestampNTZ, "make_timestamp(tarn_make_timestamp($*))", append(inv.args[:5], micros(inv.args[5]))...)
	}},
	{names: "try_make_timestamp try_make_timestamp_ltz try_make_timestamp_ntz", params: "int int int int int number", build: tried},
	{names: "try_make_timestamp try_make_timestamp_ltz", params: "int int int int int number string", build: func(inv *invocation) Expr {
		return newCall(datatype.Timestamp, "make_timestamptz(tarn_to_utc($*))", inv.use("try_make_timestamp_ntz", inv.args[:6]...), inv.args[6])
	}},
	{names: "months_between", params: "timestamp timestamp boolean", defaults: []Expr{boolean(true)},
		build: inSessionZone(datatype.Double, "tarn_months_between($*)")},
	{names: "next_day", params: "date string", result: datatype.Date, sql: "($0 + " + asInt("tarn_days_until($*)") + ")"},
	{names: "weekday", params: "date", result: datatype.Int, sql: asInt("isodow($0) - 1")},
	{names: "dayname monthname", params: "date", build: named(datatype.String, "left(%s($0), 3)")},
	{names: "timestampadd dateadd date_add", params: "string bigint any", build: func(inv *invocation) Expr {
		moment := inv.args[2]
		if moment.Type().Kind != datatype.KindTimestampNTZ {
			moment = inv.use("timestamp", moment)
		}
		t, size := inv.unit()
		return inv.shift(moment, "+", newCall(t, fmt.Sprintf("CAST($0 * %d AS %s)", size, Physical(t)), inv.args[1]))
	}},
	{names: "timestampdiff timediff datediff date_diff", params: "string timestamp timestamp", build: func(inv *invocation) Expr {
		t, size := inv.unit()
		inv.args[1], inv.args[2] = inv.wallClock(inv.args[1]), inv.wallClock(inv.args[2])
		if t.Kind == datatype.KindYearMonth {
			return newCall(datatype.Long, fmt.Sprintf("(tarn_whole_months($*) // %d)", size), inv.args[1:]...)
		}
		return newCall(datatype.Long, fmt.Sprintf("((epoch_us($1) - epoch_us($0)) // %d)", size), inv.args[1:]...)
	}},
	{names: "trunc", params: "date string", build: func(inv *invocation) Expr {
		return inv.byUnit(1, datatype.Date, func(unit string, date Expr) Expr {
			if !slices.Contains(calendarUnits, unit) {
				return nil
			}
			return newCall(datatype.Date, "CAST(date_trunc('"+unit+"', $0) AS DATE)", date)
		})
	}},
	{names: "year quarter month day dayofmonth dayofyear weekofyear", infallible: true, params: "date", build: timePart},
	{names: "hour minute second", params: "any", build: func(inv *invocation) Expr {
		return newCall(datatype.Int, asInt(inv.name+"($0)"), inv.clock(0))
	}},
	{names: "dayofweek", params: "date", result: datatype.Int, sql: asInt("dayofweek($0) + 1")},
	{names: "extract date_part datepart", params: "string any", build: extract},
	{names: "date_add dateadd", params: "date int", result: datatype.Date, sql: "($0 + $1)"},
	{names: "date_sub", params: "date int", result: datatype.Date, sql: "($0 - $1)"},
	{names: "datediff date_diff", params: "date date", result: datatype.Int, sql: asInt("$0 - $1")},
	{names: "add_months", params: "date int", result: datatype.Date, sql: "CAST($0 + to_months($1) AS DATE)"},
	{names: "last_day", params: "date", result: datatype.Date, sql: "last_day($0)"},
	{names: "date_trunc", params: "string timestamp", build: func(inv *invocation) Expr {
		return inv.byUnit(0, datatype.Timestamp, func(unit string, moment Expr) Expr {
			truncated := func(wall Expr) Expr {
				return newCall(datatype.TimestampNTZ, "CAST(date_trunc('"+unit+"', $0) AS TIMESTAMP)", wall)
			}
			if slices.Contains(calendarUnits, unit) {
				return inv.fromWallClock(truncated(inv.wallClock(moment)), datatype.Timestamp)
			}
			return inv.moveClock(moment, truncated)
		})
	}},
})

var calendarUnits = []string{"year", "quarter", "month", "week"}

// byUnit truncates the other argument to the unit that argument i names. A unit that is unknown, or that truncate refuses, gives NULL.
func (inv *invocation) byUnit(i int, t datatype.Type, truncate func(unit string, value Expr) Expr) Expr {
	if name, ok := inv.args[i].(*Literal); ok {
		if written, _ := name.Value.(string); truncationUnits[strings.ToLower(written)] != "" {
			return cmp.Or(truncate(truncationUnits[strings.ToLower(written)], inv.args[1-i]), Expr(&Literal{DataType: t}))
		}
		return &Literal{DataType: t}
	}
	return let(func(args ...Expr) Expr {
		choices := args[:1:1]
		for _, name := range slices.Sorted(maps.Keys(truncationUnits)) {
			if result := truncate(truncationUnits[name], args[1]); result != nil {
				choices = append(choices, text(name), result)
			}
		}
		return inv.use("case_of", append(choices, &Literal{})...)
	}, inv.use("lower", inv.args[i]), inv.args[1-i])
}

// clock is the wall clock of an argument. Text is first read as a TIMESTAMP, so that its own zone counts.
func (inv *invocation) clock(i int) Expr {
	moment := inv.args[i]
	if !fitsParameter(moment.Type(), datatype.Timestamp) {
		panic(inv.mismatch())
	}
	if moment.Type().Kind == datatype.KindTimestampNTZ {
		return moment
	}
	return inv.wallClock(inv.coerce(moment, datatype.Timestamp))
}

// inSessionZone builds a call whose last argument is the session's time zone.
func inSessionZone(t datatype.Type, sql string) func(*invocation) Expr {
	return func(inv *invocation) Expr { return newCall(t, sql, append(inv.args, inv.zoneName())...) }
}

var plainPattern = text("yyyy-MM-dd HH:mm:ss")

func micros(seconds Expr) Expr {
	return newCall(datatype.Long, "CAST(CAST($0 AS DECIMAL(26,6)) * 1000000 AS BIGINT)", coerce(seconds, datatype.Decimal(18, 6)))
}

// toTime casts to a date or timestamp, or reads one with a pattern.
func toTime(inv *invocation) Expr {
	to, try := datatype.Timestamp, strings.HasPrefix(inv.name, "try")
	switch {
	case strings.HasSuffix(inv.name, "date"):
		to = datatype.Date
	case strings.HasSuffix(inv.name, "ntz"):
		to = datatype.TimestampNTZ
	}
	value := inv.args[0]
	if value.Type().IsNumeric() && (len(inv.args) == 2 || to.Kind != datatype.KindTimestamp) {
		value = inv.toText(value)
	}
	// Given a pattern and no text, Spark keeps the microseconds of a timestamp of the other kind, whatever the session's zone.
	switch kind := value.Type().Kind; {
	case len(inv.args) == 1:
	case kind == datatype.KindTimestampNTZ && to.Kind != kind:
		value = coerce(value, datatype.Timestamp)
	case to.Kind == datatype.KindTimestampNTZ && (kind == datatype.KindDate || kind == datatype.KindTimestamp):
		value = coerce(inv.coerce(value, datatype.Timestamp), to)
	}
	if len(inv.args) == 2 && value.Type().Kind == datatype.KindString {
		read, sql := datatype.Timestamp, "make_timestamptz(tarn_parse_pattern($*))"
		if to.Kind == datatype.KindTimestampNTZ {
			read, sql = to, "make_timestamp(tarn_parse_pattern($*))"
		}
		value = newCall(read, sql, value, inv.args[1], boolean(read.Kind == datatype.KindTimestamp), boolean(try), inv.zoneName())
	}
	if converted := inv.cast(value, to, try); converted != nil {
		return converted
	}
	panic(inv.mismatch())
}

// unit reads the first argument as a unit of time, and returns an interval type and the unit's size in it.
func (inv *invocation) unit() (datatype.Type, int64) {
	name := strings.TrimSuffix(strings.ToLower(constant[string](inv, 0)), "ofyear")
	if name == "quarter" {
		return datatype.Interval(datatype.Month, datatype.Month), 3
	}
	field, ok := scalar.IntervalUnits[name]
	if !ok {
		panic(inv.errorf(inv.node, "INVALID_PARAMETER_VALUE.DATETIME_UNIT", "%s is not a unit of time, such as DAY.", quote(name)))
	}
	return datatype.Interval(field.Field, field.Field), field.Size
}

// extractFields lists each field's spellings after the function that gives it.
var extractFields = []string{
	"year y years yr yrs", "quarter qtr", "month mon mons months", "weekofyear week w weeks", "day d days", "dayofweek dow",
	"dayofyear doy", "hour h hours hr hrs", "minute m min mins minutes", "second s sec seconds secs", "isodow dayofweek_iso dow_iso",
	"isoyear yearofweek",
}

func extract(inv *invocation) Expr {
	written, source := strings.ToLower(constant[string](inv, 0)), inv.args[1]
	for _, spellings := range extractFields {
		field, _, _ := strings.Cut(spellings, " ")
		switch {
		case !slices.Contains(strings.Fields(spellings), written):
		case source.Type().IsInterval():
			if part := intervalPart(source, field); part != nil {
				return part
			}
		case field == "second":
			return newCall(datatype.Decimal(8, 6), "(CAST(microsecond($0) AS DECIMAL(8,0)) * 0.000001)", inv.clock(1))
		case strings.HasPrefix(field, "iso") && !inv.fit([]string{"any", "date"}):
			panic(inv.mismatch())
		case strings.HasPrefix(field, "iso"):
			return newCall(datatype.Int, asInt(field+"($0)"), inv.args[1])
		default:
			return inv.use(field, source)
		}
	}
	panic(inv.errorf(inv.node, "INVALID_EXTRACT_FIELD", "Cannot extract %s from %s.", quote(written), source.Type().Upper()))
}

var truncationUnits = map[string]string{
	"year": "year", "yyyy": "year", "yy": "year", "quarter": "quarter", "month": "month", "mm": "month", "mon": "month",
	"week": "week", "day": "day", "dd": "day", "hour": "hour", "minute": "minute", "second": "second",
	"millisecond": "millisecond", "microsecond": "microsecond",
}

func timePart(inv *invocation) Expr {
	return newCall(datatype.Int, asInt(inv.name+"($0)"), inv.args...)
}
