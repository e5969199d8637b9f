package clusterversion

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	apiversion "k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/rest"

	"plimsoll.dev/plimsoll/internal/featuregates"
)

func TestVersions(t *testing.T) {
	for _, tc := range []struct {
		info apiversion.Info
		want string
	}{
		{apiversion.Info{GitVersion: "v1.37.2"}, "1.37 as 1.37, supported true, newer false"},
		{apiversion.Info{GitVersion: "v1.37.2", EmulationMajor: "1", EmulationMinor: "35"}, "1.35 as 1.35, supported true, newer false"},
		{apiversion.Info{GitVersion: "v1.34.1-eks-3cfe0ce", EmulationMajor: "1", EmulationMinor: "34+"}, "1.34 as 1.34, supported true, newer false"},
		{apiversion.Info{GitVersion: "v1.33.5+k3s1"}, "1.33 as 1.34, supported false, newer false"},
		{apiversion.Info{GitVersion: "v1.38.0-rc.1"}, "1.38 as 1.37, supported true, newer true"},
	} {
		v, err := parse(&tc.info)
		if got := fmt.Sprintf("%s as %s, supported %t, newer %t", v, v.Emulated(), v.Supported(), v.Newer()); err != nil || got != tc.want {
			t.Errorf("%#v: %s, %v; want %s", tc.info, got, err, tc.want)
		}
	}
	if v, err := parse(&apiversion.Info{GitVersion: "devel"}); err == nil {
		t.Errorf("made %s of no version", v)
	}
}

func TestLowestReachesEveryServerBehindALoadBalancer(t *testing.T) {
	type minorKey struct{}
	var failing atomic.Bool
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch minor := r.Context().Value(minorKey{}); {
		case r.URL.Path == "/version":
			fmt.Fprintf(w, `{"gitVersion": "v1.%d.0"}`, minor)
		case failing.Load():
			http.Error(w, "starting", http.StatusServiceUnavailable)
		case r.URL.Path == "/apis/scheduling.k8s.io/v1alpha3", r.URL.Path == "/apis/scheduling.k8s.io/v1beta1" && minor == 37:
			fmt.Fprint(w, `{"resources": [{"name": "podgroups"}, {"name": "podgroups/status"}]}`)
		default:
			http.NotFound(w, r)
		}
	}))
	connections := 0
	server.Config.ConnContext = func(ctx context.Context, _ net.Conn) context.Context {
		connections++
		return context.WithValue(ctx, minorKey{}, []int{36, 37, 37}[connections%3])
	}
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()

	probe, err := NewProbe(&rest.Config{Host: server.URL, TLSClientConfig: rest.TLSClientConfig{Insecure: true}})
	if err != nil {
		t.Fatal(err)
	}
	if got, err := probe.Lowest(t.Context()); err != nil || !got.equal(Info{Version{1, 36}, sets.New(featuregates.OlderPodGroups[0])}) {
		t.Errorf("got %s with %v, %v; want 1.36 with only the API that every server has", got, got.APIs, err)
	}
	failing.Store(true)
	if got, err := probe.Lowest(t.Context()); err == nil || !strings.Contains(err.Error(), "discovering the resources of") {
		t.Errorf("while discovery fails, got %v, %v; want an error", got.APIs, err)
	}
}

func TestAwaitChange(t *testing.T) {
	const down, never = 0, time.Hour
	for name, tc := range map[string]struct {
		// servers returns the minor versions that answer in turn, some minutes after the start.
		servers func(minute int) []uint
		want    uint
		after   time.Duration
	}{
		"steady":            {func(int) []uint { return []uint{36} }, 36, never},
		"servers disagree":  {func(int) []uint { return []uint{37, 36, 37} }, 36, never},
		"old one is silent": {func(int) []uint { return []uint{37, down} }, 36, never},
		"flapping":          {func(minute int) []uint { return []uint{36 + uint(minute%2)} }, 36, never},
		"one is set back":   {func(int) []uint { return []uint{36, 35} }, 35, 2*time.Minute + 15*time.Second},
		"upgrade": {func(minute int) []uint {
			if minute < 10 {
				return []uint{37, 36}
			}
			return []uint{37}
		}, 37, 12 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start, turn := time.Now(), 0
				probe := &Probe{ask: func(context.Context) (Info, error) {
					servers := tc.servers(int(time.Since(start).Minutes()))
					turn++
					if minor := servers[turn%len(servers)]; minor != down {
						return Info{Version: Version{1, minor}}, nil
					}
					return Info{}, errors.New("connection refused")
				}}
				ctx, cancel := context.WithTimeout(t.Context(), never)
				defer cancel()
				got, changed := probe.AwaitChange(ctx, Info{Version: Version{1, 36}}, 2*time.Minute)
				if took := time.Since(start); got.Minor != tc.want || took != tc.after || changed != (tc.after != never) {
					t.Errorf("got %s (changed %t) after %v, want 1.%d after %v", got, changed, took, tc.want, tc.after)
				}
			})
		})
	}
}

func TestAwaitChangeOfAPIs(t *testing.T) {
	with, without := &Info{Version{1, 37}, sets.New(featuregates.PodGroups)}, &Info{Version: Version{1, 37}}
	for name, tc := range map[string]struct {
		current *Info
		// servers answer in turn. Nil is one that fails.
		servers     []*Info
		wantChanged bool
	}{
		"every server has gained it": {without, []*Info{with}, true},
		"one server lacks it yet":    {without, []*Info{with, without}, false},
		"one server has lost it":     {with, []*Info{with, without}, true},
		"discovery fails":            {with, []*Info{without, nil}, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				turn := 0
				probe := &Probe{ask: func(context.Context) (Info, error) {
					turn++
					if server := tc.servers[turn%len(tc.servers)]; server != nil {
						return *server, nil
					}
					return Info{}, errors.New("service unavailable")
				}}
				ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
				defer cancel()
				if got, changed := probe.AwaitChange(ctx, *tc.current, 2*time.Minute); changed != tc.wantChanged || got.equal(*tc.current) == changed {
					t.Errorf("got %v (changed %t), want changed %t", got.APIs, changed, tc.wantChanged)
				}
			})
		})
	}
}
