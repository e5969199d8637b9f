// Package config validates spec.rebalancing, and carries it to the scheduler.
package config

import (
	"fmt"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // The image has no time zone database.

	"github.com/robfig/cron/v3"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/scheduler/internal/setting"
)

// Setting is the pluginConfig entry for spec.rebalancing, with the goals filled in. Without it, Read returns nil.
const Setting setting.Entry[*v1alpha1.Rebalancing] = "PlimsollRebalancing"

// Config is a valid spec.rebalancing, with its defaults.
type Config struct {
	Spec                          *v1alpha1.Rebalancing
	StabilizationWindow           time.Duration
	MaxNodes, MaxEvictionsPerHour Limit
	windows                       []window
}

// Limit is a number or a percentage.
type Limit struct {
	value intstr.IntOrString
	// minimum is the lowest result of a percentage.
	minimum int
}

// Of applies the limit to a total.
func (l Limit) Of(total int) int {
	scaled, _ := intstr.GetScaledValueFromIntOrPercent(&l.value, total, false) // Parse has checked the value.
	if l.value.Type == intstr.String {
		return max(scaled, l.minimum)
	}
	return scaled
}

type window struct {
	opens    cron.Schedule
	duration time.Duration
	location *time.Location
}

// IsOpen reports whether the windows allow moves at a given time.
func (c *Config) IsOpen(now time.Time) bool {
	return len(c.windows) == 0 || slices.ContainsFunc(c.windows, func(w window) bool {
		return !w.opens.Next(now.Add(-w.duration).In(w.location)).After(now)
	})
}

// Parse returns every error in spec, under the path at.
func Parse(spec *v1alpha1.Rebalancing, at *field.Path) (*Config, field.ErrorList) {
	c := &Config{
		Spec:                spec,
		StabilizationWindow: time.Duration(ptr.Deref(spec.StabilizationWindowSeconds, 600)) * time.Second,
		MaxNodes:            Limit{ptr.Deref(spec.MaxNodes, intstr.FromString("10%")), 1},
		MaxEvictionsPerHour: Limit{ptr.Deref(spec.MaxEvictionsPerHour, intstr.FromString("25%")), 10},
	}
	errs := slices.Concat(c.MaxNodes.validate(at.Child("maxNodes")), c.MaxEvictionsPerHour.validate(at.Child("maxEvictionsPerHour")))
	if c.StabilizationWindow <= 0 {
		errs = append(errs, field.Invalid(at.Child("stabilizationWindowSeconds"), *spec.StabilizationWindowSeconds, "use 1 or more, or leave it out for the default of 600"))
	}
	if len(spec.Windows) > 0 && slices.Equal(spec.Goals, []v1alpha1.RebalancingGoal{v1alpha1.GoalOverloaded}) {
		errs = append(errs, field.Forbidden(at.Child("windows"), "they would have no effect, because Overloaded is the only goal and ignores them; remove them, or add another goal"))
	}
	for i, written := range spec.Windows {
		w, invalid := parseWindow(written, at.Child("windows").Index(i))
		c.windows, errs = append(c.windows, w), append(errs, invalid...)
	}
	return c, errs
}

func (l Limit) validate(at *field.Path) field.ErrorList {
	switch of100, err := intstr.GetScaledValueFromIntOrPercent(&l.value, 100, false); {
	case err != nil:
		return field.ErrorList{field.Invalid(at, l.value.StrVal, "write a whole number without quotes, such as 5, or a whole percentage, such as 10%")}
	case of100 < 1:
		return field.ErrorList{field.Invalid(at, l.value.String(), "nothing could be moved; use 1 or more, or set spec.rebalancing.dryRun to stop evictions")}
	}
	return nil
}

func parseWindow(written v1alpha1.RebalancingWindow, at *field.Path) (w window, errs field.ErrorList) {
	invalid := func(name, value, format string, args ...any) {
		errs = append(errs, field.Invalid(at.Child(name), value, fmt.Sprintf(format, args...)))
	}
	var err error
	if strings.Contains(written.Schedule, "TZ=") {
		invalid("schedule", written.Schedule, "a schedule cannot name a time zone; move it to timeZone")
	} else if w.opens, err = cron.ParseStandard(written.Schedule); err != nil {
		invalid("schedule", written.Schedule, `%v; write the minute, hour, day of the month, month and day of the week, such as "0 2 * * 1-5"`, err)
	} else if _, isInterval := w.opens.(cron.ConstantDelaySchedule); isInterval || w.opens.Next(time.Unix(0, 0)).IsZero() {
		invalid("schedule", written.Schedule, `this names no time that exists; write it like "0 2 * * 1-5"`)
	}
	if w.duration, err = time.ParseDuration(written.Duration); err != nil || w.duration < time.Minute {
		invalid("duration", written.Duration, `write a minute or more, in hours and minutes, such as "4h" or "1h30m"`)
	}
	if w.location, err = time.LoadLocation(written.TimeZone); err != nil || w.location == time.Local {
		invalid("timeZone", written.TimeZone, `there is no such time zone; use a name from the tz database, such as "Europe/Paris"`)
	}
	return w, errs
}
