// Command relay is a sidecar that gives its pod the loopback addresses of a simulator outside the cluster.
// Its argument is the folder that they are exported to.
package main

import (
	"log"
	"os"
	"time"

	"github.com/azure-operator/azure-operator/integration/e2e/internal/relay"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: relay FOLDER")
	}
	var table relay.Table
	for ; ; time.Sleep(100 * time.Millisecond) {
		if err := relay.Folder(os.Args[1]).Import(&table); err != nil {
			log.Fatal(err)
		}
	}
}
