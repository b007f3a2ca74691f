// Command addon runs in the pods of Azure's two add-ons, on machines that are containers. The real
// ones would ask the instance metadata service, which such a machine does not have.
package main

import (
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"time"
)

func main() {
	if path.Base(os.Args[0]) == "cloud-controller-manager" {
		log.Fatal(serveHealth())
	}
	// A kubelet may register its Node anew at any time.
	for ; ; time.Sleep(2 * time.Second) {
		if err := initializeNode(os.Getenv("NODE_NAME")); err != nil {
			log.Print(err)
		}
	}
}

// serveHealth answers the liveness probe, which checks no certificate.
func serveHealth() error {
	listener, err := net.Listen("tcp", "127.0.0.1:10268")
	if err != nil {
		return err
	}
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})}}
	server.StartTLS()
	select {}
}
