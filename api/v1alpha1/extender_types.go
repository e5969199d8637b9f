package v1alpha1

// Extender is an HTTP service that takes part in scheduling, as in a
// KubeSchedulerConfiguration, except that TLS material comes from Secrets.
//
// +kubebuilder:validation:XValidation:rule="!has(self.prioritizeVerb) || size(self.prioritizeVerb) == 0 || (has(self.weight) && self.weight > 0)",message="an extender with a prioritizeVerb needs a weight; set it to 1 or more"
type Extender struct {
	// urlPrefix is the extender's http or https address. Each verb is appended to it.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=2048
	URLPrefix string `json:"urlPrefix"`

	// filterVerb is the path that filters nodes. If unset, the extender does not filter.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	FilterVerb string `json:"filterVerb,omitempty"`

	// preemptVerb is the path that reviews preemption victims. If unset, the extender is not asked.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	PreemptVerb string `json:"preemptVerb,omitempty"`

	// prioritizeVerb is the path that scores nodes. If unset, the extender does not score.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	PrioritizeVerb string `json:"prioritizeVerb,omitempty"`

	// weight multiplies the extender's scores. It is required with prioritizeVerb.
	// +optional
	// +kubebuilder:validation:Minimum=0
	Weight int32 `json:"weight,omitempty"`

	// bindVerb is the path that binds pods in the scheduler's place. Only one extender may have it.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	BindVerb string `json:"bindVerb,omitempty"`

	// enableHTTPS requires an https urlPrefix with either tlsConfig.caSecretRef or
	// tlsConfig.insecure. If unset, an https extender without them is checked against
	// the public certificate authorities.
	// +optional
	EnableHTTPS bool `json:"enableHTTPS,omitempty"`

	// tlsConfig says how an https extender is verified, and how the scheduler identifies itself to it.
	// +optional
	TLSConfig ExtenderTLSConfig `json:"tlsConfig,omitzero"`

	// httpTimeout limits each call, as a duration such as "2s". Defaults to 5s.
	// +optional
	// +kubebuilder:validation:MaxLength=32
	HTTPTimeout string `json:"httpTimeout,omitempty"`

	// nodeCacheCapable sends the extender node names instead of whole nodes.
	// +optional
	NodeCacheCapable bool `json:"nodeCacheCapable,omitempty"`

	// managedResources restricts the extender to pods that request one of these
	// extended resources. If unset, it is called for every pod.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	ManagedResources []ExtenderManagedResource `json:"managedResources,omitempty"`

	// ignorable lets scheduling go on when the extender fails. If unset, the pod is retried later.
	// +optional
	Ignorable bool `json:"ignorable,omitempty"`
}

// ExtenderManagedResource is an extended resource that an extender manages.
type ExtenderManagedResource struct {
	// name is the resource's name, such as example.com/fpga.
	// +required
	// +kubebuilder:validation:MaxLength=317
	Name string `json:"name"`

	// ignoredByScheduler leaves the check that a node has enough of the resource to the extender.
	// +optional
	IgnoredByScheduler bool `json:"ignoredByScheduler,omitempty"`
}

// ExtenderTLSConfig is the TLS configuration for calls to an extender.
//
// +kubebuilder:validation:XValidation:rule="has(self.certSecretRef) == has(self.keySecretRef)",message="a client certificate needs both certSecretRef and keySecretRef; set both or neither"
// +kubebuilder:validation:XValidation:rule="!(has(self.insecure) && self.insecure && has(self.caSecretRef))",message="insecure would leave caSecretRef unused; remove one of them"
type ExtenderTLSConfig struct {
	// insecure skips verification of the extender's certificate.
	// +optional
	Insecure bool `json:"insecure,omitempty"`

	// serverName is the name that the extender's certificate must have. Defaults to urlPrefix's host.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	ServerName string `json:"serverName,omitempty"`

	// caSecretRef holds the PEM certificate authorities that the extender is verified against.
	// They are read when the scheduler starts, so restart its Deployment after you replace them.
	// +optional
	CASecretRef *SecretKeyReference `json:"caSecretRef,omitempty"`

	// certSecretRef holds the scheduler's PEM client certificate. If unset, it presents none.
	// +optional
	CertSecretRef *SecretKeyReference `json:"certSecretRef,omitempty"`

	// keySecretRef holds the PEM private key of the client certificate.
	// +optional
	KeySecretRef *SecretKeyReference `json:"keySecretRef,omitempty"`
}

// SecretKeyReference selects one key of a Secret in the operator's namespace.
type SecretKeyReference struct {
	// name refers to a Secret in the operator's namespace. It must start with "scheduler-", so that a profile
	// can read only the Secrets that are meant for schedulers.
	// +required
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="self.startsWith('scheduler-')",message="a profile may use only Secrets whose names start with scheduler-; copy the Secret to such a name in the operator's namespace"
	Name string `json:"name"`

	// key is the key within the Secret.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Key string `json:"key"`
}
