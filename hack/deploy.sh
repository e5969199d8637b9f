#!/bin/sh
# Prints Plimsoll's manifests, installs them in the cluster of the current kubeconfig, or removes them.
# Make runs it as "deploy.sh print", "deploy.sh apply" or "deploy.sh remove BACKUP_FOLDER".
set -eu

dir=$(mktemp -d)
trap 'rm -rf "$dir"' EXIT
timeout=--timeout=3m
components='app.kubernetes.io/name=plimsoll,app.kubernetes.io/component in'

fail() { echo "$*" >&2; exit 1; }
apply_files() { kubectl apply --server-side --force-conflicts --field-manager=plimsoll-deploy --filename "$1"; }
delete() { kubectl delete --ignore-not-found $timeout "$@" || fail "check the finalizers of what is left, and run this again"; }

render() {
	bin/hack/manifests -image "$IMG" -namespace "$NAMESPACE" -components "$COMPONENTS" -pull-secrets "$PULL_SECRETS" "$dir"
	# These exist in every cluster, and our Pod Security label would keep the pods of others out of them.
	case $NAMESPACE in default | kube-system) rm "$dir"/*_Namespace_* ;; esac
}

# Sets NAMESPACE, and refuses a cluster in which Plimsoll is not this script's to change.
# It looks at the ClusterRoleBindings' subjects, because OLM generates the bindings' names.
find_installation() {
	server=$(kubectl config view --minify --output 'jsonpath={.clusters[0].cluster.server}') || fail "no cluster to work on; set KUBECONFIG"
	echo "Cluster $server"
	bindings=$(kubectl get clusterrolebindings --output 'go-template={{range $binding := .items}}{{range .subjects}}
		{{- if and (eq .kind "ServiceAccount") (eq .name "plimsoll-operator") -}}
		{{println .namespace $binding.metadata.name $binding.metadata.labels}}{{end}}{{end}}{{end}}')
	installed=${bindings%% *}
	case $bindings in
	# The labels of OLM v0 and of v1, which may use Helm underneath.
	*olm.owner:* | *olm.operatorframework.io/owner-name:*)
		fail "the Plimsoll in namespace $installed belongs to OLM; upgrade or uninstall it there, see docs/start/install.md" ;;
	*app.kubernetes.io/managed-by:Helm*)
		fail "the Plimsoll in namespace $installed is a Helm release; upgrade or uninstall it with helm" ;;
	esac
	installed=$(echo "$bindings" | awk '$2 == "plimsoll-operator" {print $1}')
	NAMESPACE=${NAMESPACE:-${installed:-plimsoll-system}}
	[ "${installed:-$NAMESPACE}" = "$NAMESPACE" ] ||
		fail "NAMESPACE=$NAMESPACE: Plimsoll is installed in $installed, and a cluster can have only one; leave NAMESPACE out, or run make undeploy first"
}

# Prints the files whose kinds the cluster does not serve.
unserved() {
	kubectl get --ignore-not-found --filename "$dir" 2>&1 | sed -n 's/.* from "\(.*\)": no matches for kind.*/\1/p'
}

await_rollout() {
	kubectl --namespace "$NAMESPACE" rollout status $timeout "$1" || fail "for the cause, run kubectl -n $NAMESPACE describe pods"
}

await_pods_gone() {
	kubectl --namespace "$NAMESPACE" wait --for=delete $timeout pods --selector "$components ($1)" ||
		fail "delete the $1 pods in namespace $NAMESPACE, and run this again"
}

apply() {
	[ -n "$IMG" ] || fail "no image is published; push one with make image IMG=…, and give the same IMG here"
	find_installation
	render
	kind=$(unserved | sed -n '1s/.*[0-9]_\([A-Za-z]*\)_.*/\1/p')
	[ -z "$kind" ] || fail "the cluster has no $kind; monitoring needs the Prometheus Operator, and routing and spread-admission Kubernetes 1.36; nothing was changed"
	# Labelling someone else's namespace would restrict their pods.
	existing=$(kubectl get namespace "$NAMESPACE" --ignore-not-found --output 'jsonpath={.kind}/{.metadata.labels.app\.kubernetes\.io/name}')
	case $existing in '' | Namespace/plimsoll) ;; *) rm -f "$dir"/*_Namespace_* ;; esac
	# Managed clusters may reserve their priority levels, and Plimsoll works without.
	for file in "$dir"/*_FlowSchema_*; do
		result=$(apply_files "$file" 2>&1) ||
			result="Warning: leaving out FlowSchema $(basename "${file##*_}" .yaml), so a busy API server may delay schedulers; see docs/operate/configuration.md: $result"
		echo "$result"
		rm "$file"
	done
	apply_files "$dir"
	await_rollout deployment/plimsoll-operator
	echo "The operator is ready in namespace $NAMESPACE."

	# Schedulers get the image of the operator's pod, which an admission policy may have changed from IMG.
	image=$(kubectl --namespace "$NAMESPACE" get pods --selector "$components (operator)" \
		--sort-by .metadata.creationTimestamp --output 'jsonpath={.items[-1].spec.containers[0].image}')
	schedulers=$(kubectl --namespace "$NAMESPACE" get deployments --selector "$components (scheduler)" --output name)
	for scheduler in $schedulers; do
		kubectl --namespace "$NAMESPACE" wait $timeout "$scheduler" --for "jsonpath={.spec.template.spec.containers[0].image}=$image" >/dev/null ||
			fail "the operator has not updated $scheduler; for the cause, run kubectl describe schedulerprofiles"
		await_rollout "$scheduler"
	done
	[ -z "$schedulers" ] || echo "The schedulers have rolled out."
}

save_profiles() {
	mkdir -p "$1"
	backup=$1/profiles-$(date +%Y%m%d-%H%M%S).yaml
	stored=$(kubectl get schedulerprofiles --output json)
	printf %s "$stored" | (umask 077 && kubectl patch --local --filename - --output yaml --type merge --patch \
		'{"metadata": {"uid": null, "resourceVersion": null, "generation": null, "creationTimestamp": null}, "status": null}' >"$backup")
	echo "Saved the profiles in $backup"
}

# The profiles go while their schedulers still have their RBAC permissions. Running this again finishes an interrupted removal.
remove() {
	find_installation
	COMPONENTS=$(ls config/components)
	render
	rm -f "$dir"/*_Namespace_*
	unserved | while read -r file; do rm "$file"; done
	crd=$(kubectl get crd schedulerprofiles.plimsoll.dev --ignore-not-found --output name)
	profiles=${crd:+$(kubectl get schedulerprofiles --output 'jsonpath={.items[*].metadata.name}')}
	[ -z "$profiles" ] || save_profiles "$1"
	# Routing would go on sending pods to schedulers that are gone.
	for file in "$dir"/*_MutatingAdmissionPolicyBinding_*; do
		[ ! -e "$file" ] || delete --filename "$file"
	done
	for profile in $profiles; do
		pods=$(kubectl get pods --all-namespaces --field-selector "spec.schedulerName=$profile" --output name | awk 'END {print NR}')
		[ "$pods" = 0 ] || echo "Warning: $pods pod(s) use scheduler \"$profile\". Running ones keep running, but pending and new ones will stay Pending;" \
			"find them with kubectl get pods -A --field-selector spec.schedulerName=$profile"
		delete schedulerprofile "$profile"
	done
	await_pods_gone scheduler
	# The operator's binding tells a later run the namespace, so it goes last.
	rm "$dir"/*_ClusterRoleBinding_plimsoll-operator.yaml
	delete --filename "$dir"
	await_pods_gone operator,guard
	delete --namespace "$NAMESPACE" lease/plimsoll-operator clusterrolebinding/plimsoll-operator
	echo "Plimsoll is removed. Its namespace may hold your Secrets; if it can go too, run kubectl delete namespace $NAMESPACE"
}

case $1 in
print) render; cat "$dir"/* ;;
apply) apply ;;
remove) remove "$2" ;;
esac
