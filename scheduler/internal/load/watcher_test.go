package load_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

func TestWatcherReadsLoad(t *testing.T) {
	mux := http.NewServeMux()
	mux.Handle("GET /watcher", reply(http.StatusOK, `{"timestamp":1000,"source":"Prometheus","window":{"duration":"15m","start":100,"end":1000},"data":{"NodeMetricsMap":{
		"a":{"metrics":[{"type":"CPU","operator":"STD","value":90},{"type":"CPU","operator":"AVG","value":12.5},{"type":"Memory","operator":"AVG","value":80}]},
		"b":{"metrics":[{"type":"CPU","operator":"Latest","value":0}]},
		"c":{"metrics":[{"type":"CPU","operator":"AVG"}]},
		"d":{"metrics":[{"type":"CPU","operator":"AVG","value":-3}]}}}}`))
	got, err := load.Watcher{Endpoint: serve(t, mux.ServeHTTP)}.Fetch(t.Context(), append(twoNodes(), node("c"), node("d")))
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]load.Sample{
		"a": {Percent: 12.5, MemoryPercent: new(80.0), Deviation: new(90.0), Time: time.Unix(1000, 0), Since: time.Unix(100-300, 0)},
		"b": {Percent: 0, Time: time.Unix(1000, 0), Since: time.Unix(880, 0)},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestWatcherExplainsUselessReplies(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"the response is empty; see the load-watcher's log": reply(http.StatusOK, `{"window":{"start":1,"end":2},"data":{}}`),
		"the response lists 2 nodes, but has no CPU metric": reply(http.StatusOK, `{"window":{"start":1,"end":2},"data":{"NodeMetricsMap":{
			"a":{"metrics":[{"type":"Memory","operator":"AVG","value":1}]},"b":{}}}}`),
		"seconds since 1970, not milliseconds": reply(http.StatusOK, `{"window":{"start":1700000000000,"end":1700000900000},"data":{"NodeMetricsMap":{
			"a":{"metrics":[{"type":"CPU","operator":"AVG","value":1}]}}}}`),
		"above 200 percent": reply(http.StatusOK, `{"window":{"start":1,"end":2},"data":{"NodeMetricsMap":{
			"a":{"metrics":[{"type":"CPU","operator":"AVG","value":1e308}]}}}}`),
		"with a valid time window":           reply(http.StatusOK, `{"window":{"end":2}}`),
		"check watcherAddress":               reply(http.StatusOK, `{}`),
		"not a load-watcher result":          reply(http.StatusOK, `<html>`),
		"returned 500 Internal Server Error": reply(http.StatusInternalServerError, ""),
	} {
		t.Run(want, func(t *testing.T) {
			_ = wantError(t, load.Watcher{Endpoint: serve(t, handler)}, want)
		})
	}
}
