package drift

import (
	"context"
	"hash/maphash"
	"slices"
	"strings"
)

// Source is somewhere that reconciles read from, and that can be polled for many of them at once.
// Equal values are one source.
type Source interface {
	// Poll returns at least the items whose keys have the prefix. A postponed poll is
	// repeated later. Any other error enqueues the objects, whose reconciles say what is wrong.
	Poll(ctx context.Context, prefix string) (View, error)
}

// Digest stands for the content of any number of items. That of none is zero.
type Digest uint64

// Unreadable is the digest of whatever a source holds while it cannot be read.
const Unreadable = ^Digest(0)

var seed = maphash.MakeSeed()

// Item is one resource or object of a source.
type Item struct {
	Key    string
	Digest Digest
}

// NewItem digests an item's content.
func NewItem(key string, content []byte) Item {
	return Item{key, Digest(maphash.Comparable(seed, [2]uint64{maphash.String(seed, key), maphash.Bytes(seed, content)}))}
}

// View is a source's items, in any order.
type View []Item

// Fingerprint returns the fingerprint of the items whose keys have the prefix.
func (v View) Fingerprint(source Source, prefix string) Fingerprint {
	f := Fingerprint{Source: source, Prefix: prefix}
	for _, item := range v {
		if strings.HasPrefix(item.Key, prefix) {
			f.Digest += item.Digest
		}
	}
	return f
}

// index is a view in the order of its keys.
type index View

func (v View) index() index {
	return slices.SortedFunc(slices.Values(v), func(a, b Item) int { return strings.Compare(a.Key, b.Key) })
}

func (x index) digest(prefix string) (sum Digest) {
	i, _ := slices.BinarySearchFunc(x, prefix, func(t Item, key string) int { return strings.Compare(t.Key, key) })
	for ; i < len(x) && strings.HasPrefix(x[i].Key, prefix); i++ {
		sum += x[i].Digest
	}
	return sum
}

// Fingerprint is what a reconcile read: the items of a source whose keys have a prefix.
type Fingerprint struct {
	Source Source
	Prefix string
	Digest Digest
	// Loose says that a poll may show the same items in another form than the reconcile read them in.
	// A digest that caused a reconcile which found no change is then accepted too.
	Loose bool
}
