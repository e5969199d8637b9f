package guard

import (
	"fmt"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/controllers/internal/objects"
	bindingguard "plimsoll.dev/plimsoll/guard"
	"plimsoll.dev/plimsoll/internal/schedulerpod"
)

const (
	// externalSecret has the guard's certificate if another issuer provides that.
	externalSecret = bindingguard.Name + "-tls"
	servicePort    = 443
	webhookDir     = "/etc/plimsoll/webhook"
	// pathHashAnnotation replaces the pods when the path's secret changes. They read it only as they start.
	pathHashAnnotation = "plimsoll.dev/path-hash"
)

func podLabels() labels.Set {
	return labels.Set{"app.kubernetes.io/name": "plimsoll", "app.kubernetes.io/component": "guard"}
}

func newMeta(namespace string, owner metav1.OwnerReference) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Name:            bindingguard.Name,
		Namespace:       namespace,
		Labels:          labels.Merge(podLabels(), labels.Set{schedulerpod.ManagedByLabel: objects.OperatorName}),
		OwnerReferences: []metav1.OwnerReference{owner},
	}
}

func (d *deployer) newSecret(owner metav1.OwnerReference) *corev1.Secret {
	secret := &corev1.Secret{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}, ObjectMeta: newMeta(d.install.Namespace, owner), Data: map[string][]byte{}}
	d.install.AddCommonMetadata(secret)
	return secret
}

func (d *deployer) newWebhooks(owner metav1.OwnerReference, registration bindingguard.Registration) *admissionv1.ValidatingWebhookConfiguration {
	registration.Namespace, registration.Port = d.install.Namespace, servicePort
	config := &admissionv1.ValidatingWebhookConfiguration{
		TypeMeta:   metav1.TypeMeta{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: "ValidatingWebhookConfiguration"},
		ObjectMeta: newMeta("", owner),
		Webhooks:   registration.Webhooks(),
	}
	config.Annotations = map[string]string{
		objects.SpecHashAnnotation: objects.Hash(config.Webhooks),
		// AKS would exempt kube-system, whose pods share the nodes too. The webhook fails open, so it cannot block them.
		"admissions.enforcer/disabled": "true",
	}
	d.install.AddCommonMetadata(config)
	return config
}

// newWorkload puts the Deployment last, so that its pods find what they need.
func (d *deployer) newWorkload(owner metav1.OwnerReference, pathSecret string) []client.Object {
	meta := func() metav1.ObjectMeta { return newMeta(d.install.Namespace, owner) }
	settings, selector := &d.Settings, &metav1.LabelSelector{MatchLabels: podLabels()}
	template := d.newPodTemplate()
	template.Annotations[pathHashAnnotation] = objects.Hash(pathSecret)
	deployment := objects.Deployment(meta(), selector, settings.Replicas, template)
	if settings.HostNetwork {
		// An extra pod would need a node of its own for its ports.
		deployment.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxUnavailable: new(intstr.FromInt32(1)), MaxSurge: new(intstr.FromInt32(0))}
	}
	service := &corev1.Service{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Service"}, ObjectMeta: meta(), Spec: corev1.ServiceSpec{
		Selector: labels.Merge(podLabels(), labels.Set{bindingguard.LeaderLabel: "true"}),
		Ports:    []corev1.ServicePort{{Name: "webhook", Protocol: corev1.ProtocolTCP, Port: servicePort, TargetPort: intstr.FromString("webhook")}},
		// A terminating leader must get requests until the next one has taken over.
		PublishNotReadyAddresses: true,
	}}
	all := []client.Object{objects.Lease(meta()), service, objects.Budget(meta(), selector), deployment}
	d.install.AddCommonMetadata(all...)
	return all
}

func (d *deployer) newPodTemplate() corev1.PodTemplateSpec {
	settings := &d.Settings
	port := func(name string, number int32) corev1.ContainerPort {
		return corev1.ContainerPort{Name: name, ContainerPort: number, Protocol: corev1.ProtocolTCP}
	}
	container := corev1.Container{
		Name: "guard",
		Args: append([]string{
			"guard",
			"--bind-address=$(POD_IP)",
			"--webhook-cert-dir=" + webhookDir,
			fmt.Sprint("--webhook-port=", settings.Ports.Webhook),
			fmt.Sprint("--metrics-port=", settings.Ports.Metrics),
			fmt.Sprint("--health-port=", settings.Ports.Health),
			fmt.Sprint("--v=", ptr.Deref(settings.LogLevel, 0)),
		}, settings.ExtraArgs...),
		Env: append([]corev1.EnvVar{
			objects.PodField("POD_NAME", "metadata.name"), objects.PodField("POD_NAMESPACE", "metadata.namespace"), objects.PodField("POD_IP", "status.podIP"),
		}, settings.ExtraEnv...),
		Ports:          []corev1.ContainerPort{port("health", settings.Ports.Health), port("metrics", settings.Ports.Metrics), port("webhook", settings.Ports.Webhook)},
		Resources:      objects.WithDefaultRequests(settings.Resources, "128Mi"),
		VolumeMounts:   []corev1.VolumeMount{{Name: "webhook", MountPath: webhookDir, ReadOnly: true}},
		LivenessProbe:  objects.HTTPProbe(corev1.URISchemeHTTP, settings.Ports.Health, "/healthz", 10),
		ReadinessProbe: objects.HTTPProbe(corev1.URISchemeHTTP, settings.Ports.Health, "/readyz", 2),
	}
	template := d.install.RestrictedPod(container, bindingguard.Name, podLabels(), settings.withDefaults(d.install.Defaults))
	template.Spec.HostNetwork = settings.HostNetwork

	// Naming the keys leaves out the CA's key.
	keysOf := func(secret string, keys ...string) corev1.VolumeProjection {
		projection := &corev1.SecretProjection{LocalObjectReference: corev1.LocalObjectReference{Name: secret}}
		for _, key := range keys {
			projection.Items = append(projection.Items, corev1.KeyToPath{Key: key, Path: key})
		}
		return corev1.VolumeProjection{Secret: projection}
	}
	certificateSecret := bindingguard.Name
	if d.ExternalCert {
		certificateSecret = externalSecret
	}
	template.Spec.Volumes = []corev1.Volume{{Name: "webhook", VolumeSource: corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{
		Sources: []corev1.VolumeProjection{keysOf(bindingguard.Name, bindingguard.PathSecretFile), keysOf(certificateSecret, corev1.TLSCertKey, corev1.TLSPrivateKeyKey)},
	}}}}
	return template
}
