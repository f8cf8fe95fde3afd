package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"
	istioextensions "istio.io/api/extensions/v1alpha1"
	istionetworking "istio.io/api/networking/v1alpha3"
	apps "k8s.io/api/apps/v1"
	core "k8s.io/api/core/v1"
	networking "k8s.io/api/networking/v1"
	policy "k8s.io/api/policy/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	"spansieve/collector/e2e/rig"
)

// manifests is what `kubectl apply -k deploy/kubernetes` sends, as the API's own types.
type manifests []runtime.Object

// buildManifests fails on an unknown kind, an unknown or repeated field, and a value of the wrong type.
func buildManifests(t *testing.T) (all manifests) {
	scheme := runtime.NewScheme()
	groups := runtime.NewSchemeBuilder(core.AddToScheme, apps.AddToScheme, policy.AddToScheme, networking.AddToScheme)
	require.NoError(t, groups.AddToScheme(scheme))
	decoder := serializer.NewCodecFactory(scheme, serializer.EnableStrict).UniversalDeserializer()

	built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), rig.Path("deploy/kubernetes"))
	require.NoError(t, err)
	for _, resource := range built.Resources() {
		text, err := resource.AsYAML()
		require.NoError(t, err)
		object, _, err := decoder.Decode(text, nil, nil)
		require.NoError(t, err, resource.CurId())
		all = append(all, object)
	}
	return all
}

func objectsOf[T meta.Object](all manifests) (found []T) {
	for _, object := range all {
		if typed, ok := object.(T); ok {
			found = append(found, typed)
		}
	}
	return found
}

func objectNamed[T meta.Object](t *testing.T, all manifests, name string) T {
	found := objectsOf[T](all)
	at := slices.IndexFunc(found, func(object T) bool { return object.GetName() == name })
	require.NotEqual(t, -1, at, "no %T is named %s", *new(T), name)
	return found[at]
}

// pods are those that the controllers would make, by name.
func (all manifests) pods(t *testing.T) map[string]core.PodTemplateSpec {
	pods := map[string]core.PodTemplateSpec{"balancer": objectNamed[*apps.Deployment](t, all, "balancer").Spec.Template}
	samplers := objectNamed[*apps.StatefulSet](t, all, "sampler")
	for i := range *samplers.Spec.Replicas {
		name, pod := fmt.Sprintf("%s-%d", samplers.Name, i), samplers.Spec.Template.DeepCopy()
		pod.Labels[apps.StatefulSetPodNameLabel] = name
		pods[name] = *pod
	}
	return pods
}

// selected lists the pods that a selector picks. Each must have the named ports.
func (all manifests) selected(t *testing.T, selector map[string]string, ports ...string) (names []string) {
	pods := all.pods(t)
	for _, name := range slices.Sorted(maps.Keys(pods)) {
		if !labels.SelectorFromSet(selector).Matches(labels.Set(pods[name].Labels)) {
			continue
		}
		names = append(names, name)
		for _, port := range ports {
			isIt := func(own core.ContainerPort) bool { return own.Name == port }
			require.True(t, slices.ContainsFunc(pods[name].Spec.Containers[0].Ports, isIt), "%s has no port %s", name, port)
		}
	}
	return names
}

func TestTheManifestsSelectTheRightPods(t *testing.T) {
	all := buildManifests(t)
	balancer, samplers := []string{"balancer"}, []string{"sampler-0", "sampler-1"}
	want := map[string][]string{
		"otlp": balancer, "balancer": balancer, "samplers": samplers, "sampler": samplers,
		"sampler-0": samplers[:1], "sampler-1": samplers[1:],
	}
	for _, service := range objectsOf[*core.Service](all) {
		for _, port := range service.Spec.Ports {
			require.Equal(t, want[service.Name], all.selected(t, service.Spec.Selector, port.TargetPort.StrVal), service.Name)
		}
	}
	for _, name := range []string{"balancer", "sampler"} {
		require.Equal(t, want[name], all.selected(t, objectNamed[*policy.PodDisruptionBudget](t, all, name).Spec.Selector.MatchLabels))
	}
	require.Equal(t, balancer, all.selected(t, objectNamed[*apps.Deployment](t, all, "balancer").Spec.Selector.MatchLabels))
	require.Equal(t, samplers, all.selected(t, objectNamed[*apps.StatefulSet](t, all, "sampler").Spec.Selector.MatchLabels))

	firewall := objectNamed[*networking.NetworkPolicy](t, all, "sampler").Spec
	require.Equal(t, samplers, all.selected(t, firewall.PodSelector.MatchLabels, firewall.Ingress[0].Ports[0].Port.StrVal))
	require.Equal(t, balancer, all.selected(t, firewall.Ingress[0].From[0].PodSelector.MatchLabels))
}

func TestTheRingListsEverySampler(t *testing.T) {
	all := buildManifests(t)
	var want []string
	for _, name := range all.selected(t, map[string]string{"app.kubernetes.io/component": "sampler"}) {
		want = append(want, fmt.Sprintf("%s:%d", name, objectNamed[*core.Service](t, all, name).Spec.Ports[0].Port))
	}
	var ring struct {
		Exporters map[string]struct {
			Resolver struct{ Static struct{ Hostnames []string } }
		}
	}
	require.NoError(t, yaml.Unmarshal([]byte(readText(t, "deploy/kubernetes/ring.yaml")), &ring))
	require.Len(t, ring.Exporters, 2)
	for name, exporter := range ring.Exporters {
		require.Equal(t, want, exporter.Resolver.Static.Hostnames, name)
	}
}

func TestTheBalancerHasNowhereToWrite(t *testing.T) {
	pod := buildManifests(t).pods(t)["balancer"].Spec
	require.True(t, *pod.Containers[0].SecurityContext.ReadOnlyRootFilesystem)
	for _, volume := range pod.Volumes {
		require.NotNil(t, volume.ConfigMap, volume.Name)
	}
}

func TestTheIstioManifestFitsItsAPIAndItsConfigRunsInEnvoy(t *testing.T) {
	var plugin istioextensions.WasmPlugin
	var buffer istionetworking.EnvoyFilter
	documents := strings.Split(readText(t, "deploy/istio/spansieve.yaml"), "\n---\n")
	require.Len(t, documents, 2)
	require.NoError(t, protojson.Unmarshal(specOf(t, documents[0], "extensions.istio.io/v1alpha1", "WasmPlugin"), &plugin))
	require.NoError(t, protojson.Unmarshal(specOf(t, documents[1], "networking.istio.io/v1alpha3", "EnvoyFilter"), &buffer))
	require.Equal(t, plugin.Selector.MatchLabels, buffer.WorkloadSelector.Labels)
	for i, port := range plugin.Match[0].Ports {
		require.Equal(t, port.Number, buffer.ConfigPatches[i].Match.GetListener().PortNumber)
	}

	// Istio gives the filter this text.
	config, err := protojson.Marshal(plugin.PluginConfig)
	require.NoError(t, err)
	backend, recordings := startBackend(t), everyRecording(t)
	require.NoError(t, startEnvoy(t, backend, rig.WithConfig(string(config))).Send(rig.Transport{GRPC: true}, recordings...))
	require.NoError(t, rig.Compare(backend.Take(), processed(t, tempFile(t, "default.yaml", ""), recordings)))
}

func specOf(t *testing.T, document, apiVersion, kind string) json.RawMessage {
	var resource struct {
		meta.TypeMeta
		Metadata meta.ObjectMeta
		Spec     json.RawMessage
	}
	require.NoError(t, yaml.UnmarshalStrict([]byte(document), &resource))
	require.Equal(t, meta.TypeMeta{APIVersion: apiVersion, Kind: kind}, resource.TypeMeta)
	return resource.Spec
}
