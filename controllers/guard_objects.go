package controllers

import (
	"fmt"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/guard"
	"plimsoll.dev/plimsoll/internal/schedulerpod"
)

const (
	// externalGuardSecret has the guard's certificate if another issuer provides that.
	externalGuardSecret = guard.Name + "-tls"
	guardServicePort    = 443
	guardWebhookDir     = "/etc/plimsoll/webhook"
	// pathHashAnnotation replaces the pods when the path's secret changes. They read it only as they start.
	pathHashAnnotation = "plimsoll.dev/path-hash"
)

func guardLabels() labels.Set {
	return labels.Set{"app.kubernetes.io/name": "plimsoll", "app.kubernetes.io/component": "guard"}
}

func guardMeta(namespace string, owner metav1.OwnerReference) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Name:            guard.Name,
		Namespace:       namespace,
		Labels:          labels.Merge(guardLabels(), labels.Set{schedulerpod.ManagedByLabel: operatorName}),
		OwnerReferences: []metav1.OwnerReference{owner},
	}
}

func newGuardSecret(install installation, owner metav1.OwnerReference) *corev1.Secret {
	secret := &corev1.Secret{TypeMeta: typeMeta("v1", "Secret"), ObjectMeta: guardMeta(install.namespace, owner), Data: map[string][]byte{}}
	addCommonMetadata(secret, &install.defaults)
	return secret
}

func newGuardWebhooks(install installation, owner metav1.OwnerReference, registration guard.Registration) *admissionv1.ValidatingWebhookConfiguration {
	registration.Namespace, registration.Port = install.namespace, guardServicePort
	config := &admissionv1.ValidatingWebhookConfiguration{
		TypeMeta:   typeMeta(admissionv1.SchemeGroupVersion.String(), "ValidatingWebhookConfiguration"),
		ObjectMeta: guardMeta("", owner),
		Webhooks:   registration.Webhooks(),
	}
	config.Annotations = map[string]string{
		specHashAnnotation: hashOf(config.Webhooks),
		// AKS would exempt kube-system, whose pods share the nodes too. The webhook fails open, so it cannot block them.
		"admissions.enforcer/disabled": "true",
	}
	addCommonMetadata(config, &install.defaults)
	return config
}

// newGuardWorkload puts the Deployment last, so that its pods find what they need.
func newGuardWorkload(install installation, owner metav1.OwnerReference, pathSecret string) []client.Object {
	meta := func() metav1.ObjectMeta { return guardMeta(install.namespace, owner) }
	settings, selector := &install.guard.settings, &metav1.LabelSelector{MatchLabels: guardLabels()}
	template := newGuardPodTemplate(install)
	template.Annotations[pathHashAnnotation] = hashOf(pathSecret)
	deployment := newDeployment(meta(), selector, ptr.Deref(settings.Replicas, defaultReplicas), template)
	if settings.HostNetwork {
		// An extra pod would need a node of its own for its ports.
		deployment.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxUnavailable: new(intstr.FromInt32(1)), MaxSurge: new(intstr.FromInt32(0))}
	}
	service := &corev1.Service{TypeMeta: typeMeta("v1", "Service"), ObjectMeta: meta(), Spec: corev1.ServiceSpec{
		Selector: labels.Merge(guardLabels(), labels.Set{guard.LeaderLabel: "true"}),
		Ports:    []corev1.ServicePort{{Name: "webhook", Protocol: corev1.ProtocolTCP, Port: guardServicePort, TargetPort: intstr.FromString("webhook")}},
		// A terminating leader must get requests until the next one has taken over.
		PublishNotReadyAddresses: true,
	}}
	objects := []client.Object{&coordinationv1.Lease{TypeMeta: typeMeta("coordination.k8s.io/v1", "Lease"), ObjectMeta: meta()}, service, newBudget(meta(), selector), deployment}
	for _, obj := range objects {
		addCommonMetadata(obj, &install.defaults)
	}
	return objects
}

func newGuardPodTemplate(install installation) corev1.PodTemplateSpec {
	settings := &install.guard.settings
	port := func(name string, number int32) corev1.ContainerPort {
		return corev1.ContainerPort{Name: name, ContainerPort: number, Protocol: corev1.ProtocolTCP}
	}
	container := corev1.Container{
		Name: "guard",
		Args: append([]string{
			"guard",
			"--bind-address=$(POD_IP)",
			"--webhook-cert-dir=" + guardWebhookDir,
			fmt.Sprint("--webhook-port=", settings.Ports.Webhook),
			fmt.Sprint("--metrics-port=", settings.Ports.Metrics),
			fmt.Sprint("--health-port=", settings.Ports.Health),
			fmt.Sprint("--v=", ptr.Deref(settings.LogLevel, 0)),
		}, settings.ExtraArgs...),
		Env: append([]corev1.EnvVar{
			podField("POD_NAME", "metadata.name"), podField("POD_NAMESPACE", "metadata.namespace"), podField("POD_IP", "status.podIP"),
		}, settings.ExtraEnv...),
		Ports:          []corev1.ContainerPort{port("health", settings.Ports.Health), port("metrics", settings.Ports.Metrics), port("webhook", settings.Ports.Webhook)},
		Resources:      withDefaultRequests(settings.Resources, "128Mi"),
		VolumeMounts:   []corev1.VolumeMount{{Name: "webhook", MountPath: guardWebhookDir, ReadOnly: true}},
		LivenessProbe:  httpProbe(corev1.URISchemeHTTP, settings.Ports.Health, "/healthz", 10),
		ReadinessProbe: httpProbe(corev1.URISchemeHTTP, settings.Ports.Health, "/readyz", 2),
	}
	template := newRestrictedPod(container, guard.Name, guardLabels(), settings.withDefaults(install.defaults), install.image)
	template.Spec.HostNetwork = settings.HostNetwork

	// Naming the keys leaves out the CA's key.
	keysOf := func(secret string, keys ...string) corev1.VolumeProjection {
		projection := &corev1.SecretProjection{LocalObjectReference: corev1.LocalObjectReference{Name: secret}}
		for _, key := range keys {
			projection.Items = append(projection.Items, corev1.KeyToPath{Key: key, Path: key})
		}
		return corev1.VolumeProjection{Secret: projection}
	}
	certificateSecret := guard.Name
	if install.guard.externalCert {
		certificateSecret = externalGuardSecret
	}
	template.Spec.Volumes = []corev1.Volume{{Name: "webhook", VolumeSource: corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{
		Sources: []corev1.VolumeProjection{keysOf(guard.Name, guard.PathSecretFile), keysOf(certificateSecret, corev1.TLSCertKey, corev1.TLSPrivateKeyKey)},
	}}}}
	return template
}
