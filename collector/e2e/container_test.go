//go:build linux

package e2e

import (
	"archive/tar"
	"io"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	containers "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/stretchr/testify/require"

	"spansieve/collector/e2e/rig"
)

const imageArchive = "dist/spansieve-image-" + runtime.GOARCH + ".tar"

// container is the unpacked image, run as an engine would run it: as its user, with its own files as
// the root, and with no other variables than its own. It shares this machine's network.
type container struct {
	rig.Host
	root       string
	user       int
	entrypoint []string
	args       []string
	env        map[string]string
}

func loadImage(t *testing.T) containers.Image {
	image, err := tarball.ImageFromPath(rig.Path(imageArchive), nil)
	require.NoError(t, err, "`make image` builds it")
	return image
}

func newContainer(t *testing.T) *container {
	image := loadImage(t)
	file, err := image.ConfigFile()
	require.NoError(t, err)
	c := &container{root: t.TempDir(), entrypoint: file.Config.Entrypoint, args: file.Config.Cmd, env: map[string]string{}}
	user, _, _ := strings.Cut(file.Config.User, ":")
	c.user, err = strconv.Atoi(user)
	require.NoError(t, err)
	for _, entry := range file.Config.Env {
		name, value, _ := strings.Cut(entry, "=")
		c.env[name] = value
	}

	require.NoError(t, os.Chmod(c.root, 0o755))
	layers, err := image.Layers()
	require.NoError(t, err)
	for _, layer := range layers {
		contents, err := layer.Uncompressed()
		require.NoError(t, err)
		unpack(t, contents, c.root)
		require.NoError(t, contents.Close())
	}
	c.Host = rig.Host{GRPC: rig.FreeAddress(), HTTP: rig.FreeAddress(), Metrics: rig.FreeAddress(), Telemetry: rig.FreeAddress()}
	return c
}

func unpack(t *testing.T, archive io.Reader, root string) {
	reader := tar.NewReader(archive)
	for {
		header, err := reader.Next()
		if err == io.EOF {
			return
		}
		require.NoError(t, err)
		path, mode := filepath.Join(root, header.Name), header.FileInfo().Mode()
		if mode.IsDir() {
			require.NoError(t, os.Mkdir(path, mode))
		} else {
			data, err := io.ReadAll(reader)
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(path, data, mode))
		}
		if os.Getuid() == 0 {
			require.NoError(t, os.Chown(path, header.Uid, header.Gid))
		}
	}
}

// mount puts a folder of files in place of what the image has there.
func (c *container) mount(t *testing.T, folder string, files map[string]string) {
	folder = filepath.Join(c.root, folder)
	require.NoError(t, os.RemoveAll(folder))
	require.NoError(t, os.MkdirAll(folder, 0o755))
	for name, text := range files {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o644))
	}
}

// start may be called again after the process has ended. It returns the health check's address.
func (c *container) start(t *testing.T) (health string) {
	cmd := exec.Command(c.entrypoint[0], append(c.entrypoint[1:], c.args...)...)
	cmd.Dir, cmd.SysProcAttr = "/", &syscall.SysProcAttr{Chroot: c.root}
	if os.Getuid() == 0 {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: uint32(c.user), Gid: uint32(c.user)}
	} else {
		cmd.SysProcAttr.Cloneflags = syscall.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{ContainerID: c.user, HostID: os.Getuid(), Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{ContainerID: c.user, HostID: os.Getgid(), Size: 1}}
	}

	health = rig.FreeAddress()
	host, port, _ := net.SplitHostPort(c.Telemetry)
	env := maps.Clone(c.env)
	maps.Copy(env, map[string]string{
		"OTLP_GRPC": c.GRPC, "OTLP_HTTP": c.HTTP, "METRICS": c.Metrics, "HEALTH": health,
		"TELEMETRY_HOST": host, "TELEMETRY_PORT": port, "VLLM": rig.FreeAddress(),
	})
	for name, value := range env {
		require.NotContains(t, value, "0.0.0.0", "a test listens only on loopback")
		cmd.Env = append(cmd.Env, name+"="+value)
	}

	process, err := rig.Start(cmd, "Everything is ready")
	require.NoError(t, err)
	t.Cleanup(process.Kill)
	c.Process = process
	return health
}

// stored is all that the process has written. Its user can write nowhere else.
func (c *container) stored(t *testing.T) string {
	var all strings.Builder
	err := filepath.WalkDir(filepath.Join(c.root, "var"), func(path string, entry os.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		all.Write(data)
		return err
	})
	require.NoError(t, err)
	return all.String()
}
