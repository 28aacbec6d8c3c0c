package quartz

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

func TestNextTimes(t *testing.T) {
	for _, c := range []struct{ expression, zone, after, want string }{
		{"0 15 10 ? * 2-6", "UTC", "2026-01-02T10:15:00Z", "2026-01-05T10:15:00Z 2026-01-06T10:15:00Z"},
		{"0 0 0 ? * 1", "UTC", "2026-01-01T00:00:00Z", "2026-01-04T00:00:00Z"},
		{"0 0 0 ? * 7", "UTC", "2026-01-01T00:00:00Z", "2026-01-03T00:00:00Z"},
		{"0 0 0 ? * L", "UTC", "2026-01-01T00:00:00Z", "2026-01-03T00:00:00Z"},
		{"0 0 0 ? * 6L", "UTC", "2026-01-01T00:00:00Z", "2026-01-30T00:00:00Z 2026-02-27T00:00:00Z"},
		{"0 0 0 ? * 6#3", "UTC", "2026-01-01T00:00:00Z", "2026-01-16T00:00:00Z"},
		{"0 0 0 ? * 2/2", "UTC", "2026-01-01T00:00:00Z", "2026-01-02T00:00:00Z 2026-01-05T00:00:00Z 2026-01-07T00:00:00Z"},
		{"0 0 0 ? * fri-mon", "UTC", "2026-01-04T00:00:00Z", "2026-01-05T00:00:00Z 2026-01-09T00:00:00Z"},
		{"0 0 0 L * ?", "UTC", "2028-02-01T00:00:00Z", "2028-02-29T00:00:00Z"},
		{"0 0 0 L-2 * ?", "UTC", "2026-02-01T00:00:00Z", "2026-02-26T00:00:00Z"},
		{"0 0 0 LW * ?", "UTC", "2026-01-01T00:00:00Z", "2026-01-30T00:00:00Z"},
		{"0 0 0 1W * ?", "UTC", "2026-07-15T00:00:00Z", "2026-08-03T00:00:00Z"},
		{"0 0 12 1/1 * ? *", "UTC", "2026-01-31T12:00:00Z", "2026-02-01T12:00:00Z"},
		{"0 5/20 0/12 * * ?", "Asia/Kolkata", "2026-01-01T00:00:00Z", "2026-01-01T06:35:00Z 2026-01-01T06:55:00Z"},
		{"0 0 0 1 JAN ? 2040/30", "UTC", "2026-01-01T00:00:00Z", "2040-01-01T00:00:00Z 2070-01-01T00:00:00Z"},
		{"0 0 0 1 1 ? 2020", "UTC", "2026-01-01T00:00:00Z", "0001-01-01T00:00:00Z"},
		{"0 30 2 * * ?", "America/New_York", "2026-03-07T08:00:00Z", "2026-03-08T07:30:00Z 2026-03-09T06:30:00Z"},
		{"0 30 2 * * ?", "America/New_York", "2026-03-08T07:10:00Z", "2026-03-08T07:30:00Z"},
		{"0 30 2 * * ?", "Europe/Oslo", "2026-10-24T12:00:00Z", "2026-10-25T00:30:00Z 2026-10-26T01:30:00Z"},
		{"0 30 1 * * ?", "America/New_York", "2026-11-01T00:00:00Z", "2026-11-01T05:30:00Z 2026-11-02T06:30:00Z"},
		{"0 30 * * * ?", "America/New_York", "2026-11-01T05:00:00Z", "2026-11-01T05:30:00Z 2026-11-01T06:30:00Z 2026-11-01T07:30:00Z"},
	} {
		schedule, err := Parse(c.expression, c.zone)
		if err != nil {
			t.Errorf("%s: %v", c.expression, err)
			continue
		}
		at, _ := time.Parse(time.RFC3339, c.after)
		for want := range strings.FieldsSeq(c.want) {
			if at = schedule.Next(at); at.UTC().Format(time.RFC3339) != want {
				t.Errorf("%s in %s: got %s, want %s", c.expression, c.zone, at.UTC(), want)
			}
		}
	}
}

func TestDailyScheduleIsDueOnceADay(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, zone := range []string{"America/New_York", "Europe/London", "Australia/Lord_Howe", "America/Santiago", "Asia/Kathmandu"} {
		for hour := range 4 {
			clock := time.Date(0, 1, 1, hour, random.IntN(60), 0, 0, time.UTC)
			schedule, err := Parse(clock.Format("5 4 15")+" * * ?", zone)
			if err != nil {
				t.Fatal(err)
			}
			at := schedule.Next(time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC))
			for range 366 {
				next := schedule.Next(at.Add(time.Duration(random.IntN(2)*random.IntN(7200)) * time.Second))
				if gap := next.Sub(at); gap < 23*time.Hour || gap > 25*time.Hour {
					t.Fatalf("%s: %s follows %s", zone, next, at)
				}
				at = next
			}
		}
	}
}

func TestBadExpressionsAreRefused(t *testing.T) {
	for _, expression := range []string{
		"", "* * * * *", "0 0 0 1 * MON", "0 0 0 ? * 0", "0 0 0 ? * 8", "0 60 0 * * ?", "0 0 0 * * ? 1-2000000000", "@daily", "TZ=UTC 0 0 0 * * ?", "0 0/0 * * * ?",
	} {
		if _, err := Parse(expression, "UTC"); err == nil || !strings.Contains(err.Error(), "INVALID_CRON_EXPRESSION") {
			t.Errorf("%q: %v", expression, err)
		}
	}
	if _, err := Parse("0 0 0 * * ?", "Mars/Olympus"); err == nil {
		t.Error("an unknown zone was taken")
	}
}
