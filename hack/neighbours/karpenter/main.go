// Karpenter with its kwok provider, and with no listening port.
//
// The provider's own program serves metrics and health on all interfaces, and has no flag for the address.
package main

import (
	"log"

	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	kwok "sigs.k8s.io/karpenter/kwok/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/controllers"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
	"sigs.k8s.io/karpenter/pkg/operator"
)

func main() {
	ctrl.NewManager = func(config *rest.Config, options manager.Options) (manager.Manager, error) {
		options.Metrics.BindAddress, options.HealthProbeBindAddress = "0", "0"
		return manager.New(config, options)
	}
	ctx, karpenter := operator.NewOperator()
	instanceTypes, err := kwok.ConstructInstanceTypes(ctx)
	if err != nil {
		log.Fatalf("reading the instance types: %v", err)
	}
	client, clock := karpenter.GetClient(), karpenter.Clock
	// The provider is passed twice, as the one with and the one without NodeOverlays, which no test uses.
	provider := kwok.NewCloudProvider(ctx, client, instanceTypes)
	all := controllers.NewControllers(ctx, karpenter.Manager, clock, client, karpenter.EventRecorder,
		provider, provider, state.NewCluster(clock, client, provider), karpenter.InstanceTypeStore)
	karpenter.WithControllers(ctx, all...).Start(ctx)
}
