package fastpath

import (
	"encoding/binary"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
)

// ImageLocality's score depends on the number of nodes, so a cached score would last only until a node joins or leaves.
// The plugin is therefore called in every cycle, for one of each class of nodes that agree in the pod's images.

// An image is common if more than one node in commonImageDivisor has it.
const commonImageDivisor = 5

// imageStates are the snapshot's records of some images, by name.
type imageStates []string

func (names imageStates) cacheKey() string { return fmt.Sprintf("images %q", []string(names)) }

// A record includes how many nodes have the image. The snapshot renews that whenever it copies the node, even for a change to its pods.
func (imageStates) changedAt(t *nodeTable) []epoch { return t.changedAt }

func (names imageStates) appendClassKey(key []byte, node *nodeEntry) []byte {
	for i, name := range names {
		if state, ok := node.ImageStates[name]; ok {
			key = binary.AppendVarint(key, int64(i))
			key = binary.AppendVarint(key, state.Size)
			key = binary.AppendVarint(key, int64(state.NumNodes))
		}
	}
	return key
}

// imageIndex has the nodes that list each image name.
type imageIndex map[string][]slot

func (x imageIndex) update(s slot, before, after *corev1.Node) {
	sameNames := func(a, b corev1.ContainerImage) bool { return slices.Equal(a.Names, b.Names) }
	if before != nil && after != nil && slices.EqualFunc(before.Status.Images, after.Status.Images, sameNames) {
		return
	}
	for _, name := range imageNamesOn(before) {
		if x[name] = slices.DeleteFunc(x[name], func(other slot) bool { return other == s }); len(x[name]) == 0 {
			delete(x, name)
		}
	}
	for _, name := range imageNamesOn(after) {
		x[name] = append(x[name], s)
	}
}

// findImages returns the pod's images that many nodes have. It puts the nodes that have any of its other images in matches.
// Visiting those few nodes costs less than keeping a partition for each workload's image.
func (t *nodeTable) findImages(matches *matchingNodes, pod *corev1.Pod) (common imageStates) {
	matches.reset(t)
	for _, name := range imageNamesOf(pod) {
		if len(t.images[name]) > len(t.list)/commonImageDivisor {
			common = append(common, name)
			continue
		}
		for _, s := range t.images[name] {
			matches.addNode(s)
		}
	}
	return common
}

func imageNamesOn(node *corev1.Node) (names []string) {
	if node != nil {
		for _, image := range node.Status.Images {
			names = append(names, image.Names...)
		}
	}
	return names
}

// imageNamesOf returns the names that ImageLocality may look up for the pod, sorted.
func imageNamesOf(pod *corev1.Pod) (names []string) {
	// The plugin looks an image without a tag up as :latest.
	add := func(image string) { names = append(names, image, image+":latest") }
	for container := range podutil.ContainerIter(&pod.Spec, podutil.InitContainers|podutil.Containers) {
		add(container.Image)
	}
	for i := range pod.Spec.Volumes {
		if image := pod.Spec.Volumes[i].Image; image != nil {
			add(image.Reference)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
