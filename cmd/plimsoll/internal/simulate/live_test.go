package simulate

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/simulate/snapshot"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

// serveLists starts an API server that answers the given paths, and forbids the rest.
func serveLists(t *testing.T, lists map[string]string) *rest.Config {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		list, ok := lists[r.URL.Path]
		if !ok {
			http.Error(w, "forbidden", http.StatusForbidden)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, list)
	}))
	t.Cleanup(server.Close)
	return &rest.Config{Host: server.URL}
}

const nodeList = `{"apiVersion": "v1", "kind": "NodeList", "items": [
  {"metadata": {"name": "a"}, "status": {"capacity": {"cpu": "4", "memory": "1Gi", "pods": "9"}}},
  {"metadata": {"name": "b"}, "status": {"capacity": {"cpu": "4", "memory": "1Gi", "pods": "9"}}}]}`

func TestReadCluster(t *testing.T) {
	cluster := snapshot.New(profile.BuiltInRegistry())
	err := cluster.Read(t.Context(), serveLists(t, map[string]string{
		"/api/v1/nodes": nodeList,
		"/api/v1/pods": `{"apiVersion": "v1", "kind": "PodList", "items": [{"metadata": {"name": "old", "namespace": "default"},
  "spec": {"nodeName": "b", "containers": [{"name": "c", "image": "i", "resources": {"requests": {"cpu": "2"}}}]}}]}`,
	}))
	if err != nil {
		t.Fatal(err)
	}
	in := scenario{spec: packing, workloads: []string{pod("name: new", "1", "")}}.input(t)
	in.Snapshot = cluster
	result, err := Run(t.Context(), in)
	if err != nil {
		t.Fatal(err)
	}
	expect(t, "the profile's placements", results(result.Profile), "new=b")
	expect(t, "the default scheduler's placements", results(result.Default), "new=a")
}

func TestReadClusterNeedsPermissionToListPods(t *testing.T) {
	err := snapshot.New(profile.BuiltInRegistry()).Read(t.Context(), serveLists(t, map[string]string{"/api/v1/nodes": nodeList}))
	if err == nil || !strings.Contains(err.Error(), "listing the cluster's pods") {
		t.Errorf("got the error %v, want one about pods", err)
	}
}
