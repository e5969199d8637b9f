// Package randomcluster changes the objects of an in-memory API server at random, in every way that a scheduler plugin can notice.
package randomcluster

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/kubernetes/scheme"

	"plimsoll.dev/plimsoll/test/fakeapi"
)

// ProfileName is the scheduler name of every pod in a History.
const ProfileName = "ours"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type object interface {
	runtime.Object
	metav1.Object
}

// History is a fake API server whose objects change at random. Every scheduler has seen each change before the next.
type History struct {
	Client *fake.Clientset
	// Examples, if set, are mixed into the random pods and nodes.
	Examples Examples

	dice
	t         *testing.T
	serial    int
	templates []*corev1.Pod
	nodes     []*corev1.Node
	bound     []*corev1.Pod
	nominated []*corev1.Pod
}

// New returns an empty cluster. It must be used within fakeapi.InBubble.
func New(t *testing.T, random *rand.Rand) *History {
	return &History{dice: dice{random}, t: t, Client: fakeapi.New()}
}

func (c *History) next() int {
	c.serial++
	return c.serial
}

func (c *History) resourceOf(o object) schema.GroupVersionResource {
	kinds, _, err := scheme.Scheme.ObjectKinds(o)
	must(c.t, err)
	plural, _ := meta.UnsafeGuessKindToResource(kinds[0])
	return plural
}

// Put creates or replaces an object.
func (c *History) Put(o object) {
	o.SetResourceVersion(strconv.Itoa(c.next()))
	err := c.Client.Tracker().Update(c.resourceOf(o), o, o.GetNamespace())
	if apierrors.IsNotFound(err) {
		err = c.Client.Tracker().Create(c.resourceOf(o), o, o.GetNamespace())
	}
	must(c.t, err)
	synctest.Wait()
}

// Remove deletes an object.
func (c *History) Remove(o object) {
	must(c.t, c.Client.Tracker().Delete(c.resourceOf(o), o.GetNamespace(), o.GetName()))
	synctest.Wait()
}

func removeOne[T object](c *History, from *[]T) {
	if len(*from) > 2 {
		i := c.IntN(len(*from))
		c.Remove((*from)[i])
		*from = slices.Delete(*from, i, i+1)
	}
}

// Begin fills the cluster with that many nodes, with pods, and with what pods refer to.
func (c *History) Begin(nodes int) {
	// Two schedulers refresh their load up to 100 ms apart. Nothing must happen in between.
	time.Sleep(time.Second / 2)
	for range 12 {
		c.templates = append(c.templates, c.newTemplate())
	}
	for range nodes {
		c.addNode()
	}
	for range 2 * nodes {
		c.bindElsewhere()
	}
	c.Put(&storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: "local"}, VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer)})
	c.changeDeviceClass()
	for _, namespace := range namespaces {
		c.putNamespace(namespace)
		for i := range apps {
			c.putOwners(namespace, apps[i])
			c.putVolume(namespace, claims[i])
			c.putDeviceClaim(namespace, claims[i])
		}
	}
}

// Step makes up to three changes.
func (c *History) Step() {
	for range 1 + c.IntN(3) {
		c.change()
	}
}

// Replicas yields one or two pending pods of one template, which is what upstream batches. Each is in the cluster by then.
func (c *History) Replicas(yield func(*corev1.Pod) bool) {
	template := pick(c.dice, c.templates...)
	for range 1 + c.IntN(2) {
		pod := c.PodFrom(template)
		if c.oneIn(20) {
			pod.Status.NominatedNodeName = pick(c.dice, c.nodes...).Name
		}
		if c.Put(pod); !yield(pod) {
			return
		}
	}
}

// Settle now and then binds a pending pod to the node, if there is one. Otherwise it removes the pod.
func (c *History) Settle(pod *corev1.Pod, node string) {
	if node != "" && c.oneIn(4) {
		c.Bind(pod, node)
	} else {
		c.Remove(pod)
	}
}

func (c *History) change() {
	pick(c.dice,
		c.changeNode, c.changeNode, c.changeNode, c.changePod, c.changePod, c.changePod, c.bindElsewhere, c.nominate,
		func() { removeOne(c, &c.bound) }, func() { removeOne(c, &c.bound) }, func() { removeOne(c, &c.bound) }, func() { removeOne(c, &c.bound) },
		pick(c.dice, c.addNode, func() { removeOne(c, &c.nodes) }, c.changeDeviceClass, c.changeService),
		pick(c.dice,
			func() { c.putOwners(pick(c.dice, namespaces...), pick(c.dice, apps...)) },
			func() { c.putVolume(pick(c.dice, namespaces...), pick(c.dice, claims...)) },
			func() { c.putDeviceClaim(pick(c.dice, namespaces...), pick(c.dice, claims...)) }),
		func() { c.templates[c.IntN(len(c.templates))] = c.newTemplate() },
		func() { c.putNamespace(pick(c.dice, namespaces...)) },
		c.LetLoadRefresh,
	)()
}

// LetLoadRefresh lets 6 seconds pass. Load is refreshed every 10.
func (c *History) LetLoadRefresh() {
	time.Sleep(6 * time.Second)
	synctest.Wait()
}

// addNode takes the first free name, so that nodes come back, at times to pods that were left on them.
func (c *History) addNode() {
	i := 0
	for slices.ContainsFunc(c.nodes, func(n *corev1.Node) bool { return n.Name == fmt.Sprint("node-", i) }) {
		i++
	}
	node := c.node(fmt.Sprint("node-", i))
	c.Examples.varyNode(c.dice, node)
	c.nodes = append(c.nodes, node)
	c.Put(node)
	c.Put(&storagev1.CSINode{ObjectMeta: metav1.ObjectMeta{Name: node.Name}, Spec: storagev1.CSINodeSpec{
		Drivers: []storagev1.CSINodeDriver{{Name: driver, Allocatable: &storagev1.VolumeNodeResources{Count: new(pick[int32](c.dice, 0, 1, 9))}}},
	}})
	c.Put(&resourcev1.ResourceSlice{ObjectMeta: metav1.ObjectMeta{Name: node.Name}, Spec: resourcev1.ResourceSliceSpec{
		Driver: driver, NodeName: &node.Name, Pool: resourcev1.ResourcePool{Name: node.Name, ResourceSliceCount: 1},
		Devices: []resourcev1.Device{{Name: "one"}, {Name: "two"}}[:c.IntN(3)],
	}})
}

func (c *History) changeNode() {
	node := pick(c.dice, c.nodes...)
	pick(c.dice, nodeChanges...)(c.dice, node)
	c.Examples.varyNode(c.dice, node)
	c.Put(node)
}

func (c *History) newPod() *corev1.Pod { return c.PodFrom(pick(c.dice, c.templates...)) }

// PodFrom returns a pod with a name of its own, which is not in the cluster yet.
func (c *History) PodFrom(template *corev1.Pod) *corev1.Pod {
	pod := c.instance(template, c.next())
	c.Examples.varyPodMetadata(c.dice, pod)
	return pod
}

func (c *History) newTemplate() *corev1.Pod {
	template := c.template(c.templates)
	c.Examples.varyPodResources(c.dice, template)
	return template
}

// Bind puts the pod on a node.
func (c *History) Bind(pod *corev1.Pod, node string) {
	pod.Spec.NodeName = node
	c.bound = append(c.bound, pod)
	c.Put(pod)
}

func (c *History) bindElsewhere() { c.Bind(c.newPod(), pick(c.dice, c.nodes...).Name) }

func (c *History) changePod() {
	pod := pick(c.dice, c.bound...)
	pick(c.dice, podChanges...)(c.dice, pod)
	c.Put(pod)
}

func (c *History) nominate() {
	removeOne(c, &c.nominated)
	pod := c.newPod()
	pod.Spec.Priority, pod.Status.NominatedNodeName = new(pick[int32](c.dice, -1, 10, 10)), pick(c.dice, c.nodes...).Name
	c.nominated = append(c.nominated, pod)
	c.Put(pod)
}

func (c *History) putNamespace(name string) {
	c.Put(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels.Set{"tier": pick(c.dice, tiers...)}}})
}

func (c *History) putOwners(namespace, app string) {
	name := metav1.ObjectMeta{Namespace: namespace, Name: app}
	c.Put(&appsv1.ReplicaSet{ObjectMeta: name, Spec: appsv1.ReplicaSetSpec{Selector: c.selector()}})
	c.Put(&appsv1.StatefulSet{ObjectMeta: name, Spec: appsv1.StatefulSetSpec{Selector: c.selector()}})
}

func (c *History) changeService() {
	c.Put(&corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: pick(c.dice, namespaces...), Name: "front"},
		Spec:       corev1.ServiceSpec{Selector: pick(c.dice, nil, labels.Set{"track": "new"}, labels.Set{"app": "web"})},
	})
}

// putVolume puts a volume in some zone, and a claim that has it or waits for it.
func (c *History) putVolume(namespace, name string) {
	modes := []corev1.PersistentVolumeAccessMode{pick(c.dice, corev1.ReadWriteOnce, corev1.ReadWriteOnce, corev1.ReadWriteOncePod)}
	size := func(quantity string) corev1.ResourceList {
		return corev1.ResourceList{corev1.ResourceStorage: resource.MustParse(quantity)}
	}
	volume := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: namespace + name}, Status: corev1.PersistentVolumeStatus{Phase: corev1.VolumeAvailable}}
	volume.Spec = corev1.PersistentVolumeSpec{StorageClassName: "local", AccessModes: modes, Capacity: size(pick(c.dice, "1Gi", "4Gi"))}
	volume.Spec.CSI = &corev1.CSIPersistentVolumeSource{Driver: driver, VolumeHandle: volume.Name}
	if where := pick(c.dice, zones...); c.oneIn(2) {
		volume.Labels = labels.Set{zone: where}
	} else {
		volume.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{inZone(where)}}}
	}
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Spec: corev1.PersistentVolumeClaimSpec{
		StorageClassName: new("local"), AccessModes: modes, Resources: corev1.VolumeResourceRequirements{Requests: size("1Gi")},
	}}
	if !c.oneIn(3) {
		claim.Spec.VolumeName, claim.Annotations = volume.Name, map[string]string{"pv.kubernetes.io/bind-completed": "yes"}
		volume.Status.Phase = corev1.VolumeBound
	}
	c.Put(volume)
	c.Put(claim)
}

// putDeviceClaim asks for two devices or else one, so that DynamicResources scores nodes too.
func (c *History) putDeviceClaim(namespace, name string) {
	claim := &resourcev1.ResourceClaim{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, UID: types.UID(namespace + name)}}
	claim.Spec.Devices.Requests = []resourcev1.DeviceRequest{{Name: "devices", FirstAvailable: []resourcev1.DeviceSubRequest{
		{Name: "two", DeviceClassName: "gpu", AllocationMode: resourcev1.DeviceAllocationModeExactCount, Count: 2},
		{Name: "one", DeviceClassName: "gpu", AllocationMode: resourcev1.DeviceAllocationModeExactCount, Count: 1},
	}[c.IntN(2):]}}
	c.Put(claim)
}

func (c *History) changeDeviceClass() {
	c.Put(&resourcev1.DeviceClass{ObjectMeta: metav1.ObjectMeta{Name: "gpu"}, Spec: resourcev1.DeviceClassSpec{ExtendedResourceName: pick(c.dice, nil, new(string(gpu)))}})
}
