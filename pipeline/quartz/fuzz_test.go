package quartz_test

import (
	"testing"
	"time"

	"tarn/internal/fuzztest"
	"tarn/pipeline/quartz"
)

func FuzzSchedule(f *testing.F) {
	for i, seed := range []string{"0 30 2 * * ?", "*/7 0-5,9 * ? JAN-MAR 6#3 2030/2", "0 0 1 LW * ? *", "0 /15 0 ? * 2L", "1 1 1 L-3 2 ?"} {
		f.Add(seed, uint32(1_774_740_000), uint8(i))
	}
	zones := []string{"UTC", "Europe/Oslo", "America/Sao_Paulo", "Australia/Lord_Howe"}
	f.Fuzz(func(t *testing.T, expression string, seconds uint32, zone uint8) {
		schedule, err := quartz.Parse(expression, zones[int(zone)%len(zones)])
		if fuzztest.Refused(t, err) {
			return
		}
		after := time.Unix(int64(seconds), 0)
		next := schedule.Next(after)
		if next.IsZero() {
			return
		}
		if again := schedule.Next(next.Add(-time.Second)); !next.After(after) || !again.Equal(next) {
			t.Errorf("after %s comes %s, and asked just before that, %s", after.UTC(), next, again)
		}
	})
}
