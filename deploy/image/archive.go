package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	_ "crypto/sha256" // The digests' algorithm.
	"encoding/json"
	"errors"
	"path"
	"strings"
	"time"

	"github.com/opencontainers/go-digest"
	"github.com/opencontainers/image-spec/specs-go"
	oci "github.com/opencontainers/image-spec/specs-go/v1"
)

// file is an entry of a tar archive. A path that ends in a slash is a folder.
type file struct {
	path  string
	mode  int64
	owner int
	data  []byte
}

// pack makes an image of one layer, as a tar archive of the OCI image layout.
func pack(image oci.Image, files []file, name, tag string) ([]byte, error) {
	root, err := tarOf(files)
	if err != nil {
		return nil, err
	}
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err = packer.Write(root)
	if err := errors.Join(err, packer.Close()); err != nil {
		return nil, err
	}

	var layout layout
	layer := layout.addBlob(oci.MediaTypeImageLayerGzip, packed.Bytes())
	image.RootFS = oci.RootFS{Type: "layers", DiffIDs: []digest.Digest{digest.FromBytes(root)}}
	config := layout.addBlob(oci.MediaTypeImageConfig, mustJSON(image))
	schema := specs.Versioned{SchemaVersion: 2}
	manifest := layout.addBlob(oci.MediaTypeImageManifest, mustJSON(oci.Manifest{
		Versioned: schema, MediaType: oci.MediaTypeImageManifest, Config: config, Layers: []oci.Descriptor{layer},
	}))
	manifest.Platform = &image.Platform
	manifest.Annotations = map[string]string{oci.AnnotationRefName: tag, "io.containerd.image.name": name + ":" + tag}

	layout.add(oci.ImageLayoutFile, mustJSON(oci.ImageLayout{Version: oci.ImageLayoutVersion}))
	layout.add(oci.ImageIndexFile, mustJSON(oci.Index{
		Versioned: schema, MediaType: oci.MediaTypeImageIndex, Manifests: []oci.Descriptor{manifest},
	}))
	// `docker load` and `crane push` read this in place of the index.
	layout.add("manifest.json", mustJSON([]map[string]any{{
		"Config": blobPath(config), "Layers": []string{blobPath(layer)}, "RepoTags": []string{name + ":" + tag},
	}}))
	return tarOf(layout)
}

// layout is the files of an OCI image layout.
type layout []file

func (l *layout) add(path string, data []byte) {
	*l = append(*l, file{path: path, mode: 0o644, data: data})
}

func (l *layout) addBlob(mediaType string, data []byte) oci.Descriptor {
	blob := oci.Descriptor{MediaType: mediaType, Digest: digest.FromBytes(data), Size: int64(len(data))}
	l.add(blobPath(blob), data)
	return blob
}

func blobPath(blob oci.Descriptor) string {
	return path.Join(oci.ImageBlobsDir, blob.Digest.Algorithm().String(), blob.Digest.Encoded())
}

// mustJSON is for our own structs, which always encode.
func mustJSON(value any) []byte {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return text
}

func tarOf(files []file) ([]byte, error) {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	for _, file := range withFolders(files) {
		// The writer makes a folder of a name that ends in a slash.
		err := writer.WriteHeader(&tar.Header{
			Name: file.path, Mode: file.mode, Uid: file.owner, Gid: file.owner,
			Size: int64(len(file.data)), ModTime: time.Unix(0, 0),
		})
		if err != nil {
			return nil, err
		}
		if _, err := writer.Write(file.data); err != nil {
			return nil, err
		}
	}
	err := writer.Close()
	return archive.Bytes(), err
}

// withFolders makes the paths relative, and puts each folder before the first entry in it.
func withFolders(files []file) (all []file) {
	listed := map[string]bool{}
	for _, entry := range files {
		entry.path = strings.TrimPrefix(entry.path, "/")
		for i, letter := range strings.TrimSuffix(entry.path, "/") {
			if folder := entry.path[:i+1]; letter == '/' && !listed[folder] {
				listed[folder] = true
				all = append(all, file{path: folder, mode: 0o755})
			}
		}
		listed[entry.path] = true
		all = append(all, entry)
	}
	return all
}
