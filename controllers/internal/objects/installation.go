package objects

import (
	"os"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/internal/schedulerpod"
)

// Names that the manifests in config/ share with the operator.
const (
	OperatorName         = "plimsoll-operator"
	SchedulerAccount     = "plimsoll-scheduler"
	operatorContainer    = "operator"
	defaultPriorityClass = "plimsoll"
)

// Installation has the settings that all objects are built with. It is fixed for the life of the process.
type Installation struct {
	Namespace string
	// Image is the one that schedulers and the guard run.
	Image    string
	Defaults schedulerpod.Defaults

	pullPolicy  corev1.PullPolicy
	pullSecrets []corev1.LocalObjectReference
	proxy       proxySettings
}

// Inherit takes the image, the pull settings and the proxy variables from the operator's own pod.
//
// Schedulers should run the code that validates their profiles. kubectl set image and most patches change only
// the container. The container's image therefore wins, unless Image was changed from installedImage on purpose.
func (i *Installation) Inherit(pod *corev1.Pod, installedImage string) {
	container := &corev1.Container{}
	if n := slices.IndexFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == operatorContainer }); n >= 0 {
		container = &pod.Spec.Containers[n]
	}
	i.pullPolicy, i.pullSecrets, i.proxy = container.ImagePullPolicy, pod.Spec.ImagePullSecrets, proxyOf(container, os.Getenv)
	switch {
	case container.Image == "" || container.Image == i.Image:
	case i.Image == installedImage:
		i.Image = container.Image
	default:
		ctrl.Log.Info("Schedulers run another image than the operator's, and may refuse what it accepts",
			"operatorImage", container.Image, "schedulerImage", i.Image)
	}
}

// AddCommonMetadata adds the installation's labels and annotations to objects.
func (i *Installation) AddCommonMetadata(all ...client.Object) {
	common := metav1.ObjectMeta{Labels: schedulerpod.Strings(i.Defaults.CommonLabels), Annotations: schedulerpod.Strings(i.Defaults.CommonAnnotations)}
	common.Annotations[metadataHashAnnotation] = Hash(common)
	for _, obj := range all {
		obj.SetLabels(labels.Merge(common.Labels, obj.GetLabels()))
		obj.SetAnnotations(labels.Merge(common.Annotations, obj.GetAnnotations()))
	}
}
