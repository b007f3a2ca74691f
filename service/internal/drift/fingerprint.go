package drift

import (
	"context"
	"hash/maphash"
	"slices"
	"strings"
)

// Source is somewhere that reconciles read from, and that can be looked over for many of them at once.
// Equal values are one source.
type Source interface {
	// Poll returns at least the things whose keys have the prefix. A postponed look is
	// made again later. Any other error wakes the watchers, whose reconciles say what is wrong.
	Poll(ctx context.Context, prefix string) (View, error)
}

// Digest stands for the content of any number of things. That of none is zero.
type Digest uint64

// Unreadable is the digest of whatever a source holds while it cannot be read.
const Unreadable = ^Digest(0)

var seed = maphash.MakeSeed()

// Item is one of a source's things.
type Item struct {
	Key    string
	Digest Digest
}

// NewItem digests a thing's content.
func NewItem(key string, content []byte) Item {
	return Item{key, Digest(maphash.Comparable(seed, [2]uint64{maphash.String(seed, key), maphash.Bytes(seed, content)}))}
}

// View is a source's things, in any order.
type View []Item

// Fingerprint returns the mark of those things whose keys have the prefix.
func (v View) Fingerprint(source Source, prefix string) Fingerprint {
	m := Fingerprint{Source: source, Prefix: prefix}
	for _, item := range v {
		if strings.HasPrefix(item.Key, prefix) {
			m.Digest += item.Digest
		}
	}
	return m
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

// Fingerprint is what a reconcile read: the things of a source whose keys have a prefix.
type Fingerprint struct {
	Source Source
	Prefix string
	Digest Digest
	// Loose says that a poll may show the same things in another form than the reconcile read them in.
	// A form that has woken the watcher in vain is then accepted too.
	Loose bool
}
