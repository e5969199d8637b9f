package controllers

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

	"plimsoll.dev/plimsoll/guard"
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

// guardObjects applies and deletes the guard's objects. It reads them from the API server,
// so that the operator needs no permission to watch Secrets or webhook configurations.
type guardObjects struct {
	install installation
	client  client.Client
	live    client.Reader
	// writes are by kind.
	writes map[string]*guardWrites
}

// guardWrites is the history of the writes of one wanted state.
type guardWrites struct {
	wanted string
	writeHistory
}

// apply brings the guard's objects up to date, and returns the stored webhooks.
// shouldIntercept decides whether the webhook gets more than the probe.
func (o *guardObjects) apply(ctx context.Context, shouldIntercept func(isIntercepting bool) bool) ([]admissionv1.ValidatingWebhook, error) {
	config := &admissionv1.ValidatingWebhookConfiguration{}
	if err := o.live.Get(ctx, client.ObjectKey{Name: guard.Name}, config); client.IgnoreNotFound(err) != nil {
		return config.Webhooks, err
	}
	account, role, err := o.owners(ctx)
	if err != nil {
		return config.Webhooks, fmt.Errorf("%w; apply the install manifests again", err)
	}
	// A configuration that came from elsewhere can have match conditions, which an apply would keep.
	if config.UID != "" && len(config.OwnerReferences) == 0 {
		if err := deleteExactly(ctx, o.client, config); err != nil {
			return config.Webhooks, err
		}
		config = &admissionv1.ValidatingWebhookConfiguration{}
	}
	secret, err := o.applySecret(ctx, account)
	if err != nil {
		return config.Webhooks, err
	}
	// The pods wait for a certificate that is missing, so the rest is applied all the same.
	caBundle, firstErr := o.caBundle(ctx, secret)
	pathSecret := string(secret.Data[guard.PathSecretFile])
	wanted := newGuardWebhooks(o.install, role, guard.Registration{CABundle: caBundle, PathSecret: pathSecret, Suspended: !shouldIntercept(guard.IsIntercepting(config.Webhooks))})
	firstErr = cmp.Or(firstErr, o.converge(ctx, wanted, config))

	for _, want := range newGuardWorkload(o.install, account, pathSecret) {
		have := emptyLike(want)
		err := o.live.Get(ctx, client.ObjectKeyFromObject(want), have)
		if client.IgnoreNotFound(err) == nil {
			err = o.converge(ctx, want, have)
		}
		firstErr = cmp.Or(firstErr, err)
	}
	return config.Webhooks, firstErr
}

// owners returns installed objects, so that the garbage collector removes the guard however Plimsoll is uninstalled.
// A new service account also means new pods, whose tokens are valid.
func (o *guardObjects) owners(ctx context.Context) (account, role metav1.OwnerReference, _ error) {
	var storedAccount corev1.ServiceAccount
	if err := o.live.Get(ctx, client.ObjectKey{Namespace: o.install.namespace, Name: guard.Name}, &storedAccount); err != nil {
		return account, role, err
	}
	storedRole, err := o.installedClusterRole(ctx)
	return metav1.OwnerReference{APIVersion: "v1", Kind: "ServiceAccount", Name: storedAccount.Name, UID: storedAccount.UID},
		metav1.OwnerReference{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: "ClusterRole", Name: storedRole.Name, UID: storedRole.UID}, err
}

// installedClusterRole returns a ClusterRole that an uninstall deletes. OLM makes up the names of the other ClusterRoles.
func (o *guardObjects) installedClusterRole(ctx context.Context) (role rbacv1.ClusterRole, _ error) {
	// OLM v0 sets this variable. It deletes only the ClusterRoles that it has made for the ClusterServiceVersion.
	csv := os.Getenv("OPERATOR_CONDITION_NAME")
	if csv == "" {
		return role, o.live.Get(ctx, client.ObjectKey{Name: "plimsoll-metrics-reader"}, &role)
	}
	var roles rbacv1.ClusterRoleList
	if err := o.live.List(ctx, &roles, client.MatchingLabels{"olm.owner": csv, "olm.owner.namespace": o.install.namespace}); err != nil {
		return role, err
	}
	if len(roles.Items) == 0 {
		return role, fmt.Errorf("ClusterServiceVersion %s has no ClusterRole", csv)
	}
	return roles.Items[0], nil
}

// applySecret keeps the secret of the webhook's path and, unless another issuer provides it, the certificate.
func (o *guardObjects) applySecret(ctx context.Context, owner metav1.OwnerReference) (*corev1.Secret, error) {
	want, have := newGuardSecret(o.install, owner), &corev1.Secret{}
	if err := o.live.Get(ctx, client.ObjectKeyFromObject(want), have); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	if !o.install.guard.externalCert {
		var err error
		if want.Data, err = servingcert.NewSigner(o.install.namespace, guard.Name).Renew(have.Data, time.Now()); err != nil {
			return nil, err
		}
	}
	want.Data[guard.PathSecretFile] = []byte(cmp.Or(string(have.Data[guard.PathSecretFile]), newPathSecret()))
	return have, o.converge(ctx, want, have)
}

// newPathSecret is in lower case, because the API server validates a path's segments as DNS names.
func newPathSecret() string { return strings.ToLower(rand.Text()) }

func (o *guardObjects) caBundle(ctx context.Context, secret *corev1.Secret) ([]byte, error) {
	if o.install.guard.externalCert {
		secret = &corev1.Secret{}
		if err := o.live.Get(ctx, client.ObjectKey{Namespace: o.install.namespace, Name: externalGuardSecret}, secret); client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		if len(secret.Data[servingcert.CACertKey]) == 0 {
			return nil, fmt.Errorf("there is no %s in Secret %s/%s; have the certificate's issuer write it", servingcert.CACertKey, o.install.namespace, externalGuardSecret)
		}
	}
	return secret.Data[servingcert.CACertKey], nil
}

func (o *guardObjects) converge(ctx context.Context, want, have client.Object) error {
	kind, hash := want.GetObjectKind().GroupVersionKind().Kind, hashOf(want)
	if o.writes[kind] == nil || o.writes[kind].wanted != hash {
		o.writes[kind] = &guardWrites{wanted: hash}
	}
	history := &o.writes[kind].writeHistory
	if err := converge(ctx, o.client, want, have, history); err != nil {
		return fmt.Errorf("applying %s: %w", describe(want), err)
	}
	return history.conflict
}

// delete removes the webhook first. The Secret stays for the next start.
func (o *guardObjects) delete(ctx context.Context) error {
	clear(o.writes)
	for _, obj := range []client.Object{
		&admissionv1.ValidatingWebhookConfiguration{}, &appsv1.Deployment{}, &policyv1.PodDisruptionBudget{}, &corev1.Service{}, &coordinationv1.Lease{},
	} {
		// The client ignores the namespace of a cluster-scoped object.
		err := o.live.Get(ctx, client.ObjectKey{Namespace: o.install.namespace, Name: guard.Name}, obj)
		if err == nil {
			err = deleteExactly(ctx, o.client, obj)
		}
		if client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}
