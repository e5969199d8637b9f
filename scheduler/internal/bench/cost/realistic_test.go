package cost

import (
	"fmt"
	"hash/crc32"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

const sidecarImage = "registry.example.com/mesh/proxy:2.0.0"

// fleshOut adds 4 annotations and 3 volumes; a sidecar for every other workload;
// and to each container arguments, 12 variables, a port, 2 probes, mounts and a security context.
func fleshOut(pod *corev1.Pod, workload int) {
	pod.Annotations = map[string]string{
		"prometheus.io/scrape": "true", "prometheus.io/port": "8080",
		"checksum/config": digest(workload), "kubectl.kubernetes.io/restartedAt": "2020-01-01T00:00:00Z",
	}
	// The rebalancer may move three workloads in four. The others' scratch volumes count as local data.
	if workload%4 != 0 {
		delete(pod.Annotations, "kubectl.kubernetes.io/restartedAt")
		pod.Annotations["cluster-autoscaler.kubernetes.io/safe-to-evict"] = "true"
	}
	spec := &pod.Spec
	spec.ServiceAccountName = appName(workload)
	spec.SecurityContext = &corev1.PodSecurityContext{RunAsNonRoot: new(true), SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault}}
	spec.Volumes = []corev1.Volume{
		{Name: "config", VolumeSource: corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: appName(workload)}}}},
		{Name: "tmp", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}},
		{Name: fmt.Sprintf("kube-api-access-%x", crc32.ChecksumIEEE([]byte(pod.Name))), VolumeSource: corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{Sources: []corev1.VolumeProjection{
			{ServiceAccountToken: &corev1.ServiceAccountTokenProjection{Path: "token", ExpirationSeconds: new(int64(3607))}},
			{ConfigMap: &corev1.ConfigMapProjection{LocalObjectReference: corev1.LocalObjectReference{Name: "kube-root-ca.crt"}, Items: []corev1.KeyToPath{{Key: "ca.crt", Path: "ca.crt"}}}},
			{DownwardAPI: &corev1.DownwardAPIProjection{Items: []corev1.DownwardAPIVolumeFile{{Path: "namespace", FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.namespace"}}}}},
		}}}},
	}
	if workload%2 == 0 {
		spec.Containers = append(spec.Containers, corev1.Container{Name: "proxy", Image: sidecarImage,
			Resources: corev1.ResourceRequirements{Requests: resources(50, 64), Limits: resources(500, 256)}})
	}
	for i := range spec.Containers {
		c, port := &spec.Containers[i], int32(8080+i)
		c.Args = []string{"--config=/etc/config/config.yaml", "--log-format=json", fmt.Sprint("--port=", port)}
		c.Ports = []corev1.ContainerPort{{Name: c.Name, ContainerPort: port}}
		c.Env = []corev1.EnvVar{
			{Name: "POD_NAME", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.name"}}},
			{Name: "POD_IP", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "status.podIP"}}},
		}
		for n := range 10 {
			c.Env = append(c.Env, corev1.EnvVar{Name: fmt.Sprint("UPSTREAM_URL_", n), Value: fmt.Sprintf("https://%s.%s.svc:8443", appName(n), pod.Namespace)})
		}
		probe := func(path string) *corev1.Probe {
			return &corev1.Probe{ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: path, Port: intstr.FromInt32(port)}}}
		}
		c.LivenessProbe, c.ReadinessProbe = probe("/livez"), probe("/readyz")
		for n, path := range []string{"/etc/config", "/tmp", "/var/run/secrets/kubernetes.io/serviceaccount"} {
			c.VolumeMounts = append(c.VolumeMounts, corev1.VolumeMount{Name: spec.Volumes[n].Name, MountPath: path})
		}
		c.SecurityContext = &corev1.SecurityContext{AllowPrivilegeEscalation: new(false), Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}}}
	}
}

// addKubeletStatus adds what a kubelet reports of a running pod.
func addKubeletStatus(pod *corev1.Pod, i int, at metav1.Time) {
	status := &pod.Status
	status.HostIP, status.PodIP = "10.0.0.1", fmt.Sprintf("10.1.%d.%d", i/250, i%250)
	status.HostIPs, status.PodIPs = []corev1.HostIP{{IP: status.HostIP}}, []corev1.PodIP{{IP: status.PodIP}}
	status.QOSClass = corev1.PodQOSBurstable
	for _, kind := range []corev1.PodConditionType{corev1.PodReadyToStartContainers, corev1.PodInitialized, corev1.PodReady, corev1.ContainersReady, corev1.PodScheduled} {
		status.Conditions = append(status.Conditions, corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue, LastTransitionTime: at})
	}
	for _, c := range pod.Spec.Containers {
		s := corev1.ContainerStatus{
			Name: c.Name, Ready: true, Started: new(true), State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: at}},
			Image: c.Image, ImageID: c.Image + "@" + digest(i), ContainerID: "containerd://" + digest(i),
			AllocatedResources: c.Resources.Requests.DeepCopy(), Resources: c.Resources.DeepCopy(),
			User: &corev1.ContainerUser{Linux: &corev1.LinuxContainerUser{UID: 1000, GID: 1000, SupplementalGroups: []int64{1000}}},
		}
		for _, mount := range c.VolumeMounts {
			s.VolumeMounts = append(s.VolumeMounts, corev1.VolumeMountStatus{Name: mount.Name, MountPath: mount.MountPath})
		}
		status.ContainerStatuses = append(status.ContainerStatuses, s)
	}
}
