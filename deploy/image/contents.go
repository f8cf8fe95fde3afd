package main

import (
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"

	oci "github.com/opencontainers/image-spec/specs-go/v1"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

// A number, since Kubernetes cannot check runAsNonRoot against a name.
const user = 65532

const (
	program    = "/otelcol-spansieve"
	configDir  = "/etc/spansieve/"
	storageDir = "/var/lib/spansieve/"
)

var configs = []string{"production.yaml", "spansieve.yaml", "load-balancer.yaml", "behind-load-balancer.yaml"}

// runConfig starts the production example, and sets its variables to what suits a container.
func runConfig(version string) oci.ImageConfig {
	return oci.ImageConfig{
		User:       fmt.Sprintf("%d:%d", user, user),
		Entrypoint: []string{program},
		Cmd:        []string{"--config=" + configDir + "production.yaml"},
		WorkingDir: "/",
		Env: []string{
			"OTLP_GRPC=0.0.0.0:4317",
			"OTLP_HTTP=0.0.0.0:4318",
			"TELEMETRY_HOST=0.0.0.0",
			"TELEMETRY_PORT=8888",
			"METRICS=0.0.0.0:8889",
			"HEALTH=0.0.0.0:13133",
			"SPANSIEVE_CONFIG=" + configDir + "spansieve.yaml",
			"STORAGE_DIR=" + storageDir + "storage",
		},
		ExposedPorts: map[string]struct{}{"4317/tcp": {}, "4318/tcp": {}, "8888/tcp": {}, "8889/tcp": {}, "13133/tcp": {}},
		Volumes:      map[string]struct{}{filepath.Clean(storageDir): {}},
		Labels: map[string]string{
			oci.AnnotationTitle:       "spansieve",
			oci.AnnotationDescription: "OpenTelemetry Collector with spansieve",
			oci.AnnotationVersion:     version,
			oci.AnnotationLicenses:    "Apache-2.0",
		},
	}
}

// rootFiles is the image's whole file system. The user can write only to the storage folder.
func rootFiles(binary, examples, license string) ([]file, error) {
	files := []file{
		{path: "/etc/passwd", mode: 0o644, data: fmt.Appendf(nil, "spansieve:x:%d:%d::/:/sbin/nologin\n", user, user)},
		{path: "/etc/group", mode: 0o644, data: fmt.Appendf(nil, "spansieve:x:%d:\n", user)},
		{path: "/etc/ssl/certs/ca-certificates.crt", mode: 0o644, data: trustedRoots()},
		{path: storageDir, mode: 0o770, owner: user},
	}
	type source struct {
		from, to string
		mode     int64
	}
	sources := []source{{binary, program, 0o755}, {license, "/LICENSE", 0o644}}
	for _, name := range configs {
		sources = append(sources, source{filepath.Join(examples, name), configDir + name, 0o644})
	}
	for _, source := range sources {
		data, err := os.ReadFile(source.from)
		if err != nil {
			return nil, err
		}
		files = append(files, file{path: source.to, mode: source.mode, data: data})
	}
	return files, nil
}

// trustedRoots is Mozilla's list, so that an image does not inherit what its build machine trusts.
// A PEM file cannot say that a root is trusted only in part, so such roots are left out.
func trustedRoots() (certificates []byte) {
	for root := range bundle.Roots() {
		if root.Constraint == nil {
			certificates = append(certificates, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return certificates
}
