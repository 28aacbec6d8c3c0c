package delta

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"tarn/format"
)

// AncientColumns gives the stored names of those in which the log shows a file to have values that differ between Spark's calendars.
func AncientColumns(file format.File) []string {
	if logged, ok := file.Statistics.(*dataFile); ok {
		return logged.ancient
	}
	return nil
}

func ancientColumns(stats string) (names []string) {
	if !mayBeAncient(stats) {
		return nil
	}
	for name, least := range parseStats(stats).MinValues {
		if isAncient(least) {
			names = append(names, name)
		}
	}
	return names
}

// mayBeAncient spares nearly all statistics their parsing. It looks for a string that starts with an early year, or a minus.
func mayBeAncient(stats string) bool {
	const yearLength = len(`"1900`)
	for before := range strings.SplitSeq(stats, "-") {
		if year := before[max(0, len(before)-yearLength):]; strings.HasSuffix(year, `"`) || year >= `"0000` && year < `"1900` {
			return true
		}
	}
	return false
}

var dateOrTimestamp = regexp.MustCompile(`^-?\d{4}-\d\d-\d\d(T)?`)

func isAncient(least any) bool {
	if fields, nested := least.(map[string]any); nested {
		return slices.ContainsFunc(slices.Collect(maps.Values(fields)), isAncient)
	}
	text, _ := least.(string)
	match, first := dateOrTimestamp.FindStringSubmatch(text), format.FirstCommonDay
	if match != nil && match[1] != "" {
		first = format.FirstCommonInstant
	}
	return match != nil && text < first.Format(time.DateOnly)
}
