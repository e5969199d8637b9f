package config

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	"plimsoll.dev/plimsoll/api/v1alpha1"
)

func parse(g Gomega, text string) (*Config, field.ErrorList) {
	var spec v1alpha1.Rebalancing
	g.Expect(yaml.UnmarshalStrict([]byte(text), &spec)).To(Succeed())
	return Parse(&spec, field.NewPath("rebalancing"))
}

func TestErrors(t *testing.T) {
	for text, want := range map[string]string{
		`{maxNodes: "5"}`:                 `rebalancing.maxNodes: Invalid value: "5": write a whole number without quotes`,
		`{maxNodes: 2.5%}`:                `a whole percentage`,
		`{maxEvictionsPerHour: 0}`:        `rebalancing.maxEvictionsPerHour: Invalid value: "0": nothing could be moved`,
		`{maxEvictionsPerHour: -5%}`:      `nothing could be moved`,
		`{stabilizationWindowSeconds: 0}`: `use 1 or more`,

		`{windows: [{schedule: "0 2 * *", duration: 1h}]}`:                          `rebalancing.windows[0].schedule: Invalid value: "0 2 * *": expected exactly 5 fields`,
		`{windows: [{schedule: "0 0 31 2 *", duration: 1h}]}`:                       `names no time that exists`,
		`{windows: [{schedule: "@every 1h", duration: 1h}]}`:                        `names no time that exists`,
		`{windows: [{schedule: "TZ=UTC", duration: 1h}]}`:                           `move it to timeZone`,
		`{windows: [{schedule: "@daily", duration: 1d}]}`:                           `windows[0].duration: Invalid value: "1d": write a minute or more`,
		`{windows: [{schedule: "@daily", duration: 1h, timeZone: Local}]}`:          `no such time zone`,
		`{windows: [{schedule: "@daily", duration: 1h, timeZone: Europe/Pairs}]}`:   `no such time zone`,
		`{goals: [Overloaded], windows: [{schedule: "0 2 * * 1-5", duration: 1h}]}`: `Overloaded is the only goal`,
	} {
		g := NewWithT(t)
		_, errs := parse(g, text)
		g.Expect(errs).To(ConsistOf(MatchError(ContainSubstring(want))), text)
	}
}

func TestLimits(t *testing.T) {
	g := NewWithT(t)
	defaults, _ := parse(g, `{}`)
	g.Expect([]int{defaults.MaxNodes.Of(9), defaults.MaxNodes.Of(29), defaults.MaxEvictionsPerHour.Of(8), defaults.MaxEvictionsPerHour.Of(400)}).To(Equal([]int{1, 2, 10, 100}))
	number, _ := parse(g, `{maxEvictionsPerHour: 2}`)
	g.Expect(number.MaxEvictionsPerHour.Of(400)).To(Equal(2))
}

func TestWindows(t *testing.T) {
	g := NewWithT(t)
	c, errs := parse(g, `{windows: [{schedule: "0 22 * * 5", duration: 4h, timeZone: Europe/Paris}]}`)
	g.Expect(errs).To(BeEmpty())
	for at, open := range map[string]bool{
		"2027-01-01T20:59:59Z": false, "2027-01-01T21:00:00Z": true, "2027-01-02T00:59:59Z": true, "2027-01-02T01:00:00Z": false,
		"2027-01-02T21:00:00Z": false, "2027-07-02T20:00:00Z": true,
	} {
		now, _ := time.Parse(time.RFC3339, at)
		g.Expect(c.IsOpen(now)).To(Equal(open), at)
	}
}
