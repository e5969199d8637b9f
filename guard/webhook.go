package guard

import (
	"context"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// webhooks turn admission requests into reviews, and decisions into responses.
type webhooks struct {
	view    *view
	leader  *leadership
	metrics *metrics
}

// byPath leaves the secret out of the paths, because the server logs them and uses them as a metric's label.
func (w *webhooks) byPath(secret []byte) map[string]http.Handler {
	serve := func(path string, handle admission.HandlerFunc) http.Handler {
		// A recovered panic would be a refusal. Without recovery the connection closes, and the API server admits the request.
		webhook := (&admission.Webhook{Handler: handle}).WithRecoverPanic(false)
		return http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
			if subtle.ConstantTimeCompare([]byte(strings.TrimPrefix(request.URL.Path, path)), secret) != 1 {
				http.NotFound(response, request)
				return
			}
			// Only a new connection goes to the new leader. Until there is one, closing would just cost TLS handshakes.
			if !w.leader.isOnlyEndpoint() {
				response.Header().Set("Connection", "close")
			}
			webhook.ServeHTTP(response, request)
		})
	}
	return map[string]http.Handler{bindingPath: serve(bindingPath, w.handleBinding), allocationPath: serve(allocationPath, w.handleAllocation)}
}

func (w *webhooks) handleBinding(ctx context.Context, request admission.Request) admission.Response {
	dryRun := ptr.Deref(request.DryRun, false)
	if dryRun && request.Name == probePod {
		return admission.Allowed("").WithWarnings(w.answerProbe(ctx))
	}
	// After a conflict, a scheduler requeues the pod. After a server error it would repeat the same binding.
	conflict := metav1.Status{Code: http.StatusConflict, Reason: metav1.StatusReasonConflict}
	return w.respond(ctx, requestBinding, dryRun, conflict, func(ctx context.Context) (decision, error) {
		var binding corev1.Binding
		if err := json.Unmarshal(request.Object.Raw, &binding); err != nil {
			return decision{}, err
		}
		binding.Namespace = request.Namespace
		return w.view.reviewBinding(ctx, &binding, dryRun)
	})
}

func (w *webhooks) answerProbe(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, confirmTimeout)
	defer cancel()
	err := w.leader.check()
	if err == nil {
		err = w.view.reviewProbe(ctx)
	}
	// During a handover every binding is refused, the conflicting ones among them.
	if err == nil || errors.Is(err, errHandover) {
		return probePassed
	}
	return probeFailed + err.Error()
}

func (w *webhooks) handleAllocation(ctx context.Context, request admission.Request) admission.Response {
	dryRun := ptr.Deref(request.DryRun, false)
	// Forbidden, not Conflict: after a conflict, the scheduler repeats the same allocation.
	forbidden := metav1.Status{Code: http.StatusForbidden, Reason: metav1.StatusReasonForbidden}
	return w.respond(ctx, requestAllocation, dryRun, forbidden, func(ctx context.Context) (decision, error) {
		var before, after resourcev1.ResourceClaim
		if err := errors.Join(json.Unmarshal(request.OldObject.Raw, &before), json.Unmarshal(request.Object.Raw, &after)); err != nil {
			return decision{}, err
		}
		return w.view.reviewAllocation(ctx, &before, &after, dryRun)
	})
}

type reviewFunc = func(context.Context) (decision, error)

// asLeader runs a review only in the replica that decides.
func (w *webhooks) asLeader(ctx context.Context, review reviewFunc) (decision, error) {
	w.leader.deciding.RLock()
	defer w.leader.deciding.RUnlock()
	switch err := w.leader.check(); {
	case err == nil:
		return review(ctx)
	case errors.Is(err, errHandover):
		return refused(reasonHandover, "the binding guard is changing its leader; the scheduler will try again"), nil
	}
	return admitted(reasonUnchecked), nil
}

// respond runs a review. It admits a request that the review cannot check.
func (w *webhooks) respond(ctx context.Context, kind requestKind, dryRun bool, refusal metav1.Status, review reviewFunc) admission.Response {
	ctx, cancel := context.WithTimeout(ctx, reviewTimeout)
	defer cancel()
	start, logger := time.Now(), log.FromContext(ctx)
	result, err := w.asLeader(ctx, review)
	if err != nil {
		result = admitted(reasonUnchecked)
		if !apierrors.IsNotFound(err) {
			logger.Error(err, "Admitting a request that cannot be checked")
		}
	}
	if !dryRun {
		w.metrics.record(kind, result, time.Since(start))
	}
	if result.reason == reasonSchedulerDisagrees {
		logger.Info("Admitting a binding that does not fit, because its scheduler keeps choosing the same node")
	}
	if result.admitted {
		return admission.Allowed("")
	}
	logger.V(1).Info("Refusing a request", "reason", result.reason, "message", result.message)
	response := admission.Denied("")
	refusal.Message, response.Result = result.message, &refusal
	return response
}
