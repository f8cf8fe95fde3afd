// Command image packs a Linux build of the Collector as an OCI image archive, without a container engine.
// The same inputs give the same bytes.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"

	oci "github.com/opencontainers/image-spec/specs-go/v1"
)

func main() {
	log.SetFlags(0)
	binary := flag.String("binary", "", "otelcol-spansieve, built for Linux")
	architecture := flag.String("arch", "amd64", "the binary's GOARCH")
	examples := flag.String("examples", "collector/examples", "the folder of example configs")
	license := flag.String("license", "LICENSE", "the license's text")
	version := flag.String("version", "", "the image's tag")
	output := flag.String("o", "", "the archive to write")
	flag.Parse()
	if *binary == "" || *version == "" || *output == "" {
		log.Fatal("image: -binary, -version and -o are required")
	}

	files, err := rootFiles(*binary, *examples, *license)
	if err != nil {
		log.Fatal("image: ", err)
	}
	image := oci.Image{Platform: oci.Platform{OS: "linux", Architecture: *architecture}, Config: runConfig(*version)}
	archive, err := pack(image, files, "spansieve", *version)
	if err != nil {
		log.Fatal("image: ", err)
	}
	if err := os.WriteFile(*output, archive, 0o644); err != nil {
		log.Fatal("image: ", err)
	}
	fmt.Printf("%s: spansieve:%s for linux/%s, %d MB\n", *output, *version, *architecture, len(archive)/1e6)
}
