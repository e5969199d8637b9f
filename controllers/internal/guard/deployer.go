package guard

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/controllers/internal/apply"
	"plimsoll.dev/plimsoll/controllers/internal/objects"
	bindingguard "plimsoll.dev/plimsoll/guard"
	"plimsoll.dev/plimsoll/internal/servingcert"
)

// Server-side apply authorizes a create by the object's name. Setting an owner takes the permission to delete.
// +kubebuilder:rbac:groups=admissionregistration.k8s.io,resources=validatingwebhookconfigurations,resourceNames=plimsoll-guard,verbs=get;create;patch;delete
// +kubebuilder:rbac:groups="",resources=secrets;services,resourceNames=plimsoll-guard,verbs=get;create;patch;delete,namespace=plimsoll-system
// +kubebuilder:rbac:groups=apps,resources=deployments,resourceNames=plimsoll-guard,verbs=delete,namespace=plimsoll-system
// +kubebuilder:rbac:groups=policy,resources=poddisruptionbudgets,resourceNames=plimsoll-guard,verbs=delete,namespace=plimsoll-system
// +kubebuilder:rbac:groups=coordination.k8s.io,resources=leases,resourceNames=plimsoll-guard,verbs=delete,namespace=plimsoll-system
// +kubebuilder:rbac:groups="",resources=secrets,resourceNames=plimsoll-guard-tls,verbs=get,namespace=plimsoll-system
// +kubebuilder:rbac:groups="",resources=serviceaccounts,resourceNames=plimsoll-guard,verbs=get,namespace=plimsoll-system
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,resources=clusterroles,resourceNames=plimsoll-metrics-reader,verbs=get

// deployer applies and deletes the guard's objects. It reads Secrets, Services and webhook
// configurations from the API server, so that the operator needs no permission to watch those.
type deployer struct {
	Options
	install *objects.Installation
	client  client.Client // Reads from the cache.
	live    client.Reader
	applier *apply.Applier
}

// apply brings the guard's objects up to date, and returns the stored webhooks.
// shouldIntercept decides whether the webhook gets more than the probe.
func (d *deployer) apply(ctx context.Context, shouldIntercept func(isIntercepting bool) bool) ([]admissionv1.ValidatingWebhook, error) {
	config := &admissionv1.ValidatingWebhookConfiguration{}
	if err := d.live.Get(ctx, client.ObjectKey{Name: bindingguard.Name}, config); client.IgnoreNotFound(err) != nil {
		return config.Webhooks, err
	}
	account, role, err := d.owners(ctx)
	if err != nil {
		return config.Webhooks, fmt.Errorf("%w; apply the install manifests again", err)
	}
	// A configuration that came from elsewhere can have match conditions, which an apply would keep.
	if config.UID != "" && len(config.OwnerReferences) == 0 {
		if err := apply.DeleteExactly(ctx, d.client, config); err != nil {
			return config.Webhooks, err
		}
		config = &admissionv1.ValidatingWebhookConfiguration{}
	}
	secret, err := d.applySecret(ctx, account)
	if err != nil {
		return config.Webhooks, err
	}
	// The pods wait for a certificate that is missing, so the rest is applied all the same.
	caBundle, firstErr := d.caBundle(ctx, secret)
	pathSecret := string(secret.Data[bindingguard.PathSecretFile])
	wanted := d.newWebhooks(role, bindingguard.Registration{CABundle: caBundle, PathSecret: pathSecret, Suspended: !shouldIntercept(bindingguard.IsIntercepting(config.Webhooks))})
	firstErr = cmp.Or(firstErr, d.applier.Converge(ctx, wanted, config))

	for _, want := range d.newWorkload(account, pathSecret) {
		_, isService := want.(*corev1.Service)
		have, err := d.applier.Fetch(ctx, want, !isService)
		if err == nil {
			err = d.applier.Converge(ctx, want, have)
		}
		firstErr = cmp.Or(firstErr, err)
	}
	return config.Webhooks, firstErr
}

// owners returns installed objects, so that the garbage collector removes the guard however Plimsoll is uninstalled.
// A new service account also means new pods, whose tokens are valid.
func (d *deployer) owners(ctx context.Context) (account, role metav1.OwnerReference, _ error) {
	var storedAccount corev1.ServiceAccount
	if err := d.live.Get(ctx, client.ObjectKey{Namespace: d.install.Namespace, Name: bindingguard.Name}, &storedAccount); err != nil {
		return account, role, err
	}
	storedRole, err := d.installedClusterRole(ctx)
	if err != nil {
		return account, role, err
	}
	return metav1.OwnerReference{APIVersion: "v1", Kind: "ServiceAccount", Name: storedAccount.Name, UID: storedAccount.UID},
		metav1.OwnerReference{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: "ClusterRole", Name: storedRole.Name, UID: storedRole.UID}, nil
}

// installedClusterRole returns a ClusterRole that an uninstall deletes. OLM makes up the names of the other ClusterRoles.
func (d *deployer) installedClusterRole(ctx context.Context) (*rbacv1.ClusterRole, error) {
	// OLM v0 sets this variable. It deletes only the ClusterRoles that it has made for the ClusterServiceVersion.
	csv := os.Getenv("OPERATOR_CONDITION_NAME")
	if csv == "" {
		role := &rbacv1.ClusterRole{}
		return role, d.live.Get(ctx, client.ObjectKey{Name: "plimsoll-metrics-reader"}, role)
	}
	var roles rbacv1.ClusterRoleList
	if err := d.live.List(ctx, &roles, client.MatchingLabels{"olm.owner": csv, "olm.owner.namespace": d.install.Namespace}); err != nil {
		return nil, err
	}
	if len(roles.Items) == 0 {
		return nil, fmt.Errorf("ClusterServiceVersion %s has no ClusterRole", csv)
	}
	return &roles.Items[0], nil
}

// applySecret keeps the secret of the webhook's path and, unless another issuer provides it, the certificate.
func (d *deployer) applySecret(ctx context.Context, owner metav1.OwnerReference) (*corev1.Secret, error) {
	want, have := d.newSecret(owner), &corev1.Secret{}
	if err := d.live.Get(ctx, client.ObjectKeyFromObject(want), have); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	if !d.ExternalCert {
		var err error
		if want.Data, err = servingcert.Renew(have.Data, d.install.Namespace, bindingguard.Name, time.Now()); err != nil {
			return nil, err
		}
	}
	want.Data[bindingguard.PathSecretFile] = []byte(cmp.Or(string(have.Data[bindingguard.PathSecretFile]), newPathSecret()))
	return have, d.applier.Converge(ctx, want, have)
}

// newPathSecret is in lower case, because the API server validates a path's segments as DNS names.
func newPathSecret() string { return strings.ToLower(rand.Text()) }

func (d *deployer) caBundle(ctx context.Context, secret *corev1.Secret) ([]byte, error) {
	if d.ExternalCert {
		secret = &corev1.Secret{}
		if err := d.live.Get(ctx, client.ObjectKey{Namespace: d.install.Namespace, Name: externalSecret}, secret); client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		if len(secret.Data[servingcert.CACertKey]) == 0 {
			return nil, fmt.Errorf("there is no %s in Secret %s/%s; have the certificate's issuer write it", servingcert.CACertKey, d.install.Namespace, externalSecret)
		}
	}
	return secret.Data[servingcert.CACertKey], nil
}

// delete removes the webhook first. The Secret stays for the next start.
func (d *deployer) delete(ctx context.Context) error {
	d.applier = apply.New(d.client, d.live)
	for _, obj := range []client.Object{
		&admissionv1.ValidatingWebhookConfiguration{}, &appsv1.Deployment{}, &policyv1.PodDisruptionBudget{}, &corev1.Service{}, &coordinationv1.Lease{},
	} {
		// The client ignores the namespace of a cluster-scoped object.
		err := d.live.Get(ctx, client.ObjectKey{Namespace: d.install.Namespace, Name: bindingguard.Name}, obj)
		if err == nil {
			err = apply.DeleteExactly(ctx, d.client, obj)
		}
		if client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}
