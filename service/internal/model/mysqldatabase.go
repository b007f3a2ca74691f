package model

import (
	"regexp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
)

var databaseName = nameRule{regexp.MustCompile(`^[a-z0-9-]{1,63}$`), "Azure names the database after it, so use up to 63 letters, digits and hyphens, and no periods"}

// systemDatabases are those of MySQL's own whose names an object can have.
var systemDatabases = []string{"mysql", "sys"}

// NewDatabase reads a MySQLDatabase. Its error is an *InvalidError.
func NewDatabase(settings Settings, obj *azurev1.MySQLDatabase) (Placement, error) {
	var p validator
	at := p.onServer(p.account(settings, obj, obj.Spec.Account), obj.Spec.ResourceGroup, obj.Spec.Server)
	if slices.Contains(systemDatabases, p.name(namePath, obj.Name, databaseName)) {
		p.add(namePath, "%s is a system database of MySQL: use another name", obj.Name)
	}
	return at, p.err()
}

// IsDatabaseOf reports whether child is a MySQLDatabase on the server of the MySQLServer parent.
func IsDatabaseOf(child, parent metav1.Object) bool {
	database, isDatabase := child.(*azurev1.MySQLDatabase)
	server, isServer := parent.(*azurev1.MySQLServer)
	if !isDatabase || !isServer || ObjectName(database.Spec.Server) != server.Name || ObjectName(database.Spec.ResourceGroup) != GroupOf(server) {
		return false
	}
	ofDatabase, _ := PlacementOf(database)
	ofServer, _ := PlacementOf(server)
	return ofDatabase == nil || ofServer == nil || ofDatabase.Group().Equal(ofServer.Group())
}
