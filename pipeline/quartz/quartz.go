// Package quartz says when a schedule in Quartz's cron syntax is next due.
package quartz

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	cron "github.com/netresearch/go-cron"

	"tarn/internal/errs"
)

const (
	maxLength   = 1000
	searchYears = 200
)

// The fields that need more than the library does.
const (
	hours       = 2
	daysOfMonth = 3
	daysOfWeek  = 5
	years       = 6
)

var (
	parser = cron.MustNewParser(cron.Second | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Year | cron.Extended).WithMaxSearchYears(searchYears)
	// weekdays is a day or a range of days, and what follows it: a step, which one of the month, or L for the last.
	weekdays  = regexp.MustCompile(`^(\*|[1-7]|[A-Z]{3})(?:-([1-7]|[A-Z]{3}))?(/\d+|#[1-5]|L)?$`)
	yearRange = regexp.MustCompile(`^(\*|(19|20|21)\d\d(-(19|20|21)\d\d)?)(/\d+)?$`)
	dayNames  = []string{"SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"}
)

// Schedule is an expression in a time zone.
type Schedule struct {
	fields cron.SpecSchedule
	zone   *time.Location
	hourly bool
}

// Parse reads "seconds minutes hours day-of-month month day-of-week [year]", in which Sunday is 1.
func Parse(expression, zone string) (Schedule, error) {
	location, err := time.LoadLocation(zone)
	if err != nil || zone == "Local" {
		return Schedule{}, errs.BadValuef("There is no time zone %.100q. Name one such as UTC or Europe/Oslo.", zone)
	}
	invalid := func(format string, args ...any) (Schedule, error) {
		return Schedule{}, errs.Invalidf("INVALID_CRON_EXPRESSION", "The Quartz expression %.100q is not valid: "+format+".", append([]any{expression}, args...)...)
	}
	fields := strings.Fields(strings.ToUpper(expression))
	if len(fields) == years {
		fields = append(fields, "*")
	}
	if len(fields) != years+1 || len(expression) > maxLength || strings.Contains(expression, "=") {
		return invalid("it needs seconds, minutes, hours, day of month, month and day of week, and may have a year")
	}
	if strings.Trim(fields[daysOfMonth], "*?") != "" && strings.Trim(fields[daysOfWeek], "*?") != "" {
		return invalid("either the day of month or the day of week must be ?")
	}
	for part := range strings.SplitSeq(fields[years], ",") {
		if !yearRange.MatchString(part) {
			return invalid("%.20q is not a year", part)
		}
	}
	if fields[daysOfWeek] = namedDays(fields[daysOfWeek]); fields[daysOfWeek] == "" {
		return invalid("the days of the week are 1 to 7, or SUN to SAT")
	}
	for i, field := range fields {
		if strings.HasPrefix(field, "/") {
			fields[i] = "*" + field
		}
	}
	if fields[years] != "*" { // the library's years have no end
		fields[years] = regexp.MustCompile(`(^|,)(\d+)/`).ReplaceAllString(strings.ReplaceAll(fields[years], "*", "1970-2199"), "$1$2-2199/")
	}
	parsed, err := parser.Parse(strings.Join(fields, " "))
	if err != nil {
		return invalid("%s", err)
	}
	return Schedule{*parsed.(*cron.SpecSchedule), location, fields[hours] == "*"}, nil
}

// namedDays rewrites the day of week for the library, whose Sunday is 0. It is empty if the field is not valid.
func namedDays(field string) string {
	switch field {
	case "?":
		return field
	case "L":
		return "SAT"
	}
	name := func(day string) string {
		if n, err := strconv.Atoi(day); err == nil {
			return dayNames[n-1]
		}
		return day
	}
	parts := strings.Split(field, ",")
	for i, part := range parts {
		found := weekdays.FindStringSubmatch(part)
		if found == nil {
			return ""
		}
		first, last, suffix := name(found[1]), name(found[2]), strings.Replace(found[3], "L", "#L", 1)
		if last == "" && strings.HasPrefix(suffix, "/") {
			first, last = strings.Replace(first, "*", "SUN", 1), "SAT"
		}
		parts[i] = strings.TrimSuffix(first+"-"+last, "-") + suffix
	}
	return strings.Join(parts, ",")
}

// Next is the first due time after the given one, or zero if there is none. A time of day that the clocks repeat is due
// once, and one that they skip is due as much later as they jump. A schedule for every hour goes on through both.
func (s Schedule) Next(after time.Time) time.Time {
	if s.hourly {
		s.fields.Location = s.zone
		return s.fields.Next(after)
	}
	s.fields.Location = time.UTC
	_, offset := after.In(s.zone).Zone()
	_, earlier := after.Add(-maxJump).In(s.zone).Zone()
	var next time.Time
	// A time in a gap can come after times that follow it on the clock, so the search starts before a gap and goes past it.
	wall := after.UTC().Add(time.Duration(min(offset, earlier)) * time.Second)
	for wall = s.fields.Next(wall); !wall.IsZero(); wall = s.fields.Next(wall) {
		due, skipped := s.instant(wall)
		if due.After(after) && (next.IsZero() || due.Before(next)) {
			next = due
		}
		if due.After(after) && !skipped {
			break
		}
	}
	return next
}

// maxJump is more than any change between winter and summer time.
const maxJump = 3 * time.Hour

// instant is the first moment at which the zone's clocks show what wall shows in UTC.
func (s Schedule) instant(wall time.Time) (_ time.Time, skipped bool) {
	near := time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), wall.Second(), 0, s.zone)
	_, before := near.Add(-maxJump).Zone()
	first := wall.Add(-time.Duration(before) * time.Second).In(s.zone)
	if _, offset := first.Zone(); offset == before {
		return first, false
	}
	if near.Hour() == wall.Hour() && near.Minute() == wall.Minute() {
		return near, false
	}
	return first, true
}
