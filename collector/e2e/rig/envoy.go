package rig

import (
	"fmt"
	"net"
	"os"
	"regexp"
	"strconv"
	"strings"
)

// An Edit changes the text of plugins/envoy/envoy.yaml.
type Edit struct {
	pattern     *regexp.Regexp
	replacement string
}

// WithConfig gives the filter another spansieve config.
func WithConfig(config string) Edit {
	return Edit{regexp.MustCompile(`value: \|\n( {28}.*\n)+`), "value: " + strconv.Quote(config) + "\n"}
}

// WithVariable sets one variable of the filter's environment.
func WithVariable(name, value string) Edit {
	variables := fmt.Sprintf("environment_variables: {key_values: {%s: %q}}", name, value)
	return Edit{regexp.MustCompile(`vm_config:\n`), "vm_config:\n" + strings.Repeat(" ", 26) + variables + "\n"}
}

// WithFile puts another Envoy config in the example's place. It must come before other edits.
func WithFile(text string) Edit { return Edit{regexp.MustCompile(`(?s).+`), text} }

// WithDefaultBuffer leaves Envoy its own limit of 1 MiB for a request.
var WithDefaultBuffer = Edit{regexp.MustCompile(`per_connection_buffer_limit_bytes: \d+`), ""}

// WithoutFilter leaves a bare proxy.
var WithoutFilter = Edit{regexp.MustCompile(`(?s)- name: spansieve\n.*- name: router`), "- name: router"}

func withPort(example int, address string) Edit {
	_, port, _ := net.SplitHostPort(address)
	return Edit{regexp.MustCompile(fmt.Sprintf(`port_value: %d\b`, example)), "port_value: " + port}
}

// StartEnvoy runs the example config with one worker, on free ports, before backend.
func StartEnvoy(backend *Backend, edits ...Edit) (*Host, error) {
	example, err := os.ReadFile(Path("plugins/envoy/envoy.yaml"))
	if err != nil {
		return nil, err
	}
	otlp := FreeAddress()
	h := &Host{GRPC: otlp, HTTP: otlp, Telemetry: FreeAddress()}
	config := string(example)
	for _, edit := range append(edits,
		withPort(4318, otlp), withPort(9901, h.Telemetry), withPort(14317, backend.Address), withPort(14318, backend.Address),
	) {
		found := edit.pattern.FindString(config)
		if found == "" {
			return nil, fmt.Errorf("plugins/envoy/envoy.yaml has no %s", edit.pattern)
		}
		config = strings.Replace(config, found, edit.replacement, 1)
	}
	cmd := Command(".tools/envoy/bin/envoy", "--config-yaml", config, "--concurrency", "1", "--disable-hot-restart")
	if h.Process, err = Start(cmd, "starting workers"); err != nil {
		return nil, err
	}
	err = Until(func() error {
		_, _, err := h.Post("/", nil, nil)
		return err
	})
	if err != nil {
		h.Kill()
	}
	return h, err
}
