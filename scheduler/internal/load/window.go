package load

import (
	"regexp"
	"time"

	"github.com/prometheus/common/model"
)

const (
	// recordedWindow is what the usual recording rules average over.
	recordedWindow = 5 * time.Minute
	// evaluationLag is how far in the past VictoriaMetrics evaluates a query. Its reply does not show that.
	evaluationLag = 30 * time.Second
)

var (
	quoted           = regexp.MustCompile("\"(?:\\\\.|[^\"\\\\])*\"|'(?:\\\\.|[^'\\\\])*'|`[^`]*`")
	rangeSelector    = regexp.MustCompile(`\[\s*(\w+)\s*\]`)
	subquerySelector = regexp.MustCompile(`\[\s*(\w+)\s*:[^\]]*\]`)
	offsetModifier   = regexp.MustCompile(`(?i)\boffset\s+(\w+)`)
	// By convention, only the name of a recording rule has a colon.
	recordingRule = regexp.MustCompile(`\w:\w`)
)

// windowOf returns how far back a measurement can look, at most. CPU usage is a rate,
// so a query for it that has no range is taken to read a recording rule. Memory is a gauge.
func windowOf(cpuQuery, memoryQuery string) time.Duration {
	return max(lookbackOf(cpuQuery, true), lookbackOf(memoryQuery, false)) + evaluationLag
}

// podWindowOf is windowOf for cAdvisor's series, which never go stale. A query without a range sees a container for five minutes after its end.
func podWindowOf(cpuQuery, memoryQuery string) time.Duration {
	return max(lookbackOf(cpuQuery, true), lookbackOf(memoryQuery, true)) + evaluationLag
}

// reportedWindow interprets the window of an item of metrics.k8s.io. It returns how far back the measurement can look, and how often it is renewed.
//
// metrics-server reports the measured time between two scrapes. prometheus-adapter reports a setting, which need not match its queries.
// Only a setting is a whole number of minutes.
func reportedWindow(window time.Duration) (lookback, interval time.Duration) {
	if window > 0 && window%time.Minute == 0 {
		return max(window, recordedWindow) + evaluationLag, time.Minute
	}
	return window, window
}

// lookbackOf adds a PromQL query's subqueries, offsets and recording rules to its longest range.
// A query without a range counts as a recording rule if needsRange is true.
func lookbackOf(query string, needsRange bool) time.Duration {
	query = quoted.ReplaceAllString(query, "")
	window, _ := durationsIn(query, rangeSelector)
	if needsRange && window == 0 || recordingRule.MatchString(subquerySelector.ReplaceAllString(query, "")) {
		window += recordedWindow
	}
	_, subqueries := durationsIn(query, subquerySelector)
	_, offsets := durationsIn(query, offsetModifier)
	return window + subqueries + offsets
}

// scrapeIntervalOf returns the longest scrape interval to expect behind a query: half of its range, because a rate
// needs two samples, and no more than a minute, which is Prometheus's default.
func scrapeIntervalOf(query string) time.Duration {
	if longest, _ := durationsIn(quoted.ReplaceAllString(query, ""), rangeSelector); longest > 0 {
		return min(longest/2, time.Minute)
	}
	return time.Minute
}

// durationsIn reads the durations that the pattern's first group matches.
func durationsIn(query string, pattern *regexp.Regexp) (longest, sum time.Duration) {
	for _, match := range pattern.FindAllStringSubmatch(query, -1) {
		length, err := model.ParseDuration(match[1])
		if err != nil {
			length, _ = model.ParseDuration(match[1] + "s") // A bare number is seconds.
		}
		longest, sum = max(longest, time.Duration(length)), sum+time.Duration(length)
	}
	return longest, sum
}
