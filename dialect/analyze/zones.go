package analyze

import (
	"cmp"
	"strings"
	"time"

	"tarn/catalog/datatype"
	"tarn/dialect/scalar"
)

// utc serves conversions on which no session bears.
var utc = &Environment{}

func (env *Environment) zone() *time.Location { return cmp.Or(env.Zone, time.UTC) }

// zoneName names the session's zone to a kernel.
func (env *Environment) zoneName() Expr { return text(env.zone().String()) }

func (env *Environment) inUTC() bool { return env.zone() == time.UTC }

// In UTC these two only change the type. DuckDB's own casts go through ICU, which is far slower, and has other rules
// for gaps and overlaps.

// wallClock is a date or timestamp as a TIMESTAMP_NTZ.
func (env *Environment) wallClock(e Expr) Expr {
	switch kind := e.Type().Kind; {
	case kind == datatype.KindDate:
		return newCall(datatype.TimestampNTZ, "CAST($0 AS TIMESTAMP)", e)
	case kind != datatype.KindTimestamp:
		return e
	case env.inUTC():
		return newCall(datatype.TimestampNTZ, "make_timestamp(epoch_us($0))", e)
	}
	return newCall(datatype.TimestampNTZ, "make_timestamp(tarn_from_utc($*))", e, env.zoneName())
}

func (env *Environment) fromWallClock(e Expr, to datatype.Type) Expr {
	switch {
	case to.Kind == datatype.KindDate:
		return newCall(to, "CAST($0 AS DATE)", e)
	case to.Kind != datatype.KindTimestamp:
		return e
	case env.inUTC():
		return newCall(to, "make_timestamptz(epoch_us($0))", e)
	}
	return newCall(to, "make_timestamptz(tarn_to_utc($*))", e, env.zoneName())
}

// moveClock changes a value's wall clock. In an hour that the clocks repeat, a TIMESTAMP keeps its offset.
func (env *Environment) moveClock(moment Expr, move func(wall Expr) Expr) Expr {
	if t := moment.Type(); t.Kind != datatype.KindTimestamp || env.inUTC() {
		return env.fromWallClock(move(env.wallClock(moment)), t)
	}
	return newCall(datatype.Timestamp, "make_timestamptz(tarn_with_wall_clock($*))", moment, move(env.wallClock(moment)), env.zoneName())
}

func (env *Environment) readClock() time.Time {
	if env.OnClock != nil {
		env.OnClock()
	}
	return env.Now
}

// now is the statement's start, as a value of type t.
func (env *Environment) now(t datatype.Type) Expr {
	micros := env.readClock().UnixMicro()
	if _, offset := env.Now.In(env.zone()).Zone(); t.Kind != datatype.KindTimestamp {
		micros += int64(offset) * 1e6
	}
	if t.Kind == datatype.KindDate {
		return &Literal{t, micros / scalar.MicrosPerDay}
	}
	return &Literal{t, micros}
}

var relativeDays = map[string]int64{"yesterday": -1, "today": 0, "tomorrow": 1}

// specialTime reads the words that a literal may hold in the place of a date or timestamp, or returns nil.
func (env *Environment) specialTime(text string, t datatype.Type) Expr {
	word := strings.ToLower(strings.TrimSpace(text))
	switch days, relative := relativeDays[word]; {
	case !t.IsDatetime():
	case word == "epoch":
		return &Literal{t, int64(0)}
	case word == "now":
		return env.now(t)
	case relative:
		return env.coerce(&Literal{datatype.Date, env.now(datatype.Date).(*Literal).Value.(int64) + days}, t)
	}
	return nil
}
