// Command image writes a container image as an archive that `docker load` and `ctr images import`
// read. It needs no engine and no registry.
//
//	image -o FILE -tag NAME [flags] SOURCE=PATH...
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"runtime"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

var (
	output     = flag.String("o", "", "The `file` to write")
	tag        = flag.String("tag", "", "The image's `name`")
	arch       = flag.String("arch", runtime.GOARCH, "The programs' `architecture`")
	base       = flag.String("base", "", "A tar `file` that becomes the first layer")
	user       = flag.String("user", "", "The `user` that containers run as")
	entrypoint = flag.String("entrypoint", "", "The `words` of the entrypoint")
	cmd        = flag.String("cmd", "", "The `words` of the default command")
	roots      = flag.Bool("roots", false, "Add Mozilla's trusted roots")
	zones      = flag.String("zones", "", "Add the time zones in this zip `file`")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal("image: ", err)
	}
}

func run() error {
	reference, err := name.NewTag(*tag)
	if err != nil {
		return err
	}
	layers, err := readLayers()
	if err != nil {
		return err
	}
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: *arch, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{
			User: *user, Entrypoint: strings.Fields(*entrypoint), Cmd: strings.Fields(*cmd),
			Env: []string{"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"},
		},
	})
	if err != nil {
		return err
	}
	for _, layer := range layers {
		// The archive never crosses a network, so compression would only cost time.
		if image, err = mutate.AppendLayers(image, static.NewLayer(layer, types.DockerUncompressedLayer)); err != nil {
			return err
		}
	}
	return tarball.WriteToFile(*output, reference, image)
}

func readLayers() (layers [][]byte, err error) {
	if *base != "" {
		layer, err := os.ReadFile(*base)
		if err != nil {
			return nil, err
		}
		layers = append(layers, layer)
	}
	top := files{}
	for _, argument := range flag.Args() {
		source, path, ok := strings.Cut(argument, "=")
		if !ok {
			return nil, fmt.Errorf("%q is not SOURCE=PATH", argument)
		}
		err = errors.Join(err, top.addProgram(source, path))
	}
	if *roots {
		top.addRoots()
	}
	if *zones != "" {
		err = errors.Join(err, top.addZones(*zones))
	}
	if err != nil {
		return nil, err
	}
	layer, err := top.tar()
	return append(layers, layer), err
}
