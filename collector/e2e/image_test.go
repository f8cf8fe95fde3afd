//go:build linux

package e2e

import (
	"crypto/x509"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/google/go-containerregistry/pkg/v1/layout"
	imagecheck "github.com/google/go-containerregistry/pkg/v1/validate"
	"github.com/stretchr/testify/require"

	"spansieve/collector/e2e/rig"
)

func TestTheImageIsValidInBothOfItsFormats(t *testing.T) {
	archive, err := os.Open(rig.Path(imageArchive))
	require.NoError(t, err)
	defer archive.Close()
	folder := t.TempDir()
	unpack(t, archive, folder)
	index, err := layout.ImageIndexFromPath(folder)
	require.NoError(t, err)
	require.NoError(t, imagecheck.Index(index))

	manifest, err := index.IndexManifest()
	require.NoError(t, err)
	require.Len(t, manifest.Manifests, 1)
	image, err := index.Image(manifest.Manifests[0].Digest)
	require.NoError(t, err)
	config, err := image.ConfigFile()
	require.NoError(t, err)
	require.Equal(t, "linux/"+runtime.GOARCH, config.Platform().String())

	forDocker, err := loadImage(t).ConfigFile()
	require.NoError(t, err)
	require.Equal(t, config, forDocker)
}

func TestTheImageRunsTheProductionExampleAsItsUser(t *testing.T) {
	backend, image := startBackend(t), newContainer(t)
	require.NotZero(t, image.user)
	image.env["BACKEND"] = "http://" + backend.Address
	image.env["DECISION_WAIT"] = "1s"
	health := image.start(t)

	response, err := http.Get("http://" + health)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	require.Equal(t, http.StatusOK, response.StatusCode)

	// The example keeps the agent that loops.
	require.NoError(t, image.Send(rig.Transport{GRPC: true}, rig.Merge(read(t, agentTraces))))
	got, err := backend.TakeSpans(1)
	require.NoError(t, err)
	text, err := rig.Merge(got).MarshalJSON()
	require.NoError(t, err)
	require.Contains(t, string(text), "gen_ai.usage.cost")
	require.NotContains(t, string(text), "CANARY-USER")
	require.NoError(t, image.Stop())
	require.NotEmpty(t, image.stored(t), "the journal is in the image's volume")
	require.NotContains(t, image.Log(), "\terror\t")

	// Where Go looks for the roots that an HTTPS backend needs.
	roots := readText(t, filepath.Join(image.root, "etc/ssl/certs/ca-certificates.crt"))
	require.True(t, x509.NewCertPool().AppendCertsFromPEM([]byte(roots)))
}
