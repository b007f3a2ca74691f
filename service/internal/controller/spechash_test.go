package controller

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheSpecHashIgnoresFieldsThatAreNotSet(t *testing.T) {
	type today struct{ Size string }
	type later struct {
		Encrypted bool
		Size      string
		Disks     []int
	}
	assert.Equal(t, hashOf(today{"large"}), hashOf(later{Size: "large"}))
	assert.NotEqual(t, hashOf(today{"large"}), hashOf(later{Size: "large", Encrypted: true}))
}

func TestTheSpecHashGoesByValue(t *testing.T) {
	type spec struct {
		count *int
		Range netip.Prefix
		Tags  map[string]string
	}
	of := func(count int, cidr, value string) string {
		return hashOf(spec{&count, netip.MustParsePrefix(cidr), map[string]string{"a": "", "b": value, "c": ""}})
	}
	hash := of(1, "10.0.0.0/24", "x")
	assert.Equal(t, hash, of(1, "10.0.0.0/24", "x"))
	for _, other := range []string{of(2, "10.0.0.0/24", "x"), of(1, "10.0.1.0/24", "x"), of(1, "10.0.0.0/25", "x"), of(1, "10.0.0.0/24", "")} {
		assert.NotEqual(t, hash, other)
	}
}
