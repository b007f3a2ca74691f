package azure

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// sample has some of each shape that the SDK's models have.
type sample struct {
	Name     *string            `json:"name,omitzero"`
	ID       *string            `json:"id,omitzero"`
	Location *string            `json:"location,omitzero"`
	Source   *string            `json:"source,omitzero"`
	Count    *int32             `json:"count,omitzero"`
	Tags     map[string]*string `json:"tags,omitzero"`
	Zones    []*string          `json:"zones,omitzero"`
	Rules    []*sample          `json:"rules,omitzero"`
	Disks    []*sample          `json:"disks,omitzero"`

	Properties *sample `json:"properties,omitzero"`
}

func decoded[A any](t testing.TB, text string) *A {
	t.Helper()
	a, err := decode[A]([]byte(text))
	require.NoError(t, err)
	return a
}

func merged(t *testing.T, live, want string) string {
	t.Helper()
	result := decoded[sample](t, live)
	require.NoError(t, Merge(result, decoded[sample](t, want)))
	return string(encode(result))
}

func TestMerge(t *testing.T) {
	for name, tc := range map[string]struct{ live, want, result string }{
		"defaults stay":              {`{"count":1,"properties":{"count":2}}`, `{"properties":{"source":"a"}}`, `{"count":1,"properties":{"count":2,"source":"a"}}`},
		"zero is a value":            {`{"count":1,"source":"a"}`, `{"count":0,"source":""}`, `{"count":0,"source":""}`},
		"others' items stay":         {`{"rules":[{"name":"x"},{"name":"y","count":1}]}`, `{"rules":[{"name":"y","count":2},{"name":"z"}]}`, `{"rules":[{"name":"x"},{"name":"y","count":2},{"name":"z"}]}`},
		"an empty list removes none": {`{"rules":[{"name":"x"}]}`, `{"rules":[]}`, `{"rules":[{"name":"x"}]}`},
		"names ignore case":          {`{"rules":[{"name":"API"}]}`, `{"rules":[{"name":"api"}]}`, `{"rules":[{"name":"API"}]}`},
		"IDs ignore case":            {`{"rules":[{"id":"/subscriptions/S"}]}`, `{"rules":[{"id":"/subscriptions/s"}]}`, `{"rules":[{"id":"/subscriptions/S"}]}`},
		"paths do not":               {`{"source":"/Ready"}`, `{"source":"/ready"}`, `{"source":"/ready"}`},
		"keys ignore case":           {`{"tags":{"Team":"a"}}`, `{"tags":{"team":"A"}}`, `{"tags":{"Team":"A"}}`},
		"a region's display name":    {`{"location":"UK West"}`, `{"location":"ukwest"}`, `{"location":"UK West"}`},
		"order is no change":         {`{"zones":["2","1"]}`, `{"zones":["1","2"]}`, `{"zones":["2","1"]}`},
		"a plain list is replaced":   {`{"zones":["1","2","3"]}`, `{"zones":["3"]}`, `{"zones":["3"]}`},
		"a repeated item hides none": {`{"zones":["1","2"]}`, `{"zones":["1","1"]}`, `{"zones":["1","1"]}`},
	} {
		assert.JSONEq(t, tc.result, merged(t, tc.live, tc.want), name)
	}
}

// randomModel returns the JSON of a sample.
func randomModel(r *rand.Rand, depth int) object {
	o := object{}
	maybe := func(key string, value tree) {
		if r.IntN(3) > 0 {
			o[key] = value
		}
	}
	maybe("count", r.IntN(3))
	maybe("location", []string{"ukwest", "UK West", "eastus"}[r.IntN(3)])
	maybe("source", []string{"/subscriptions/a", "/SUBSCRIPTIONS/A", "/a", "/A"}[r.IntN(4)])
	zones, rules, disks := array{}, array{}, array{}
	for _, i := range r.Perm(4)[:r.IntN(4)] {
		zones = append(zones, fmt.Sprint(i))
		if depth > 0 {
			rules = append(rules, object{"name": fmt.Sprint([]string{"rule", "RULE"}[r.IntN(2)], i), "properties": randomModel(r, depth-1)})
			disks = append(disks, randomModel(r, depth-1))
		}
	}
	maybe("zones", zones)
	maybe("rules", rules)
	maybe("disks", disks)
	return o
}

func TestASecondMergeChangesNothing(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		live, want := string(encode(randomModel(r, 2))), string(encode(randomModel(r, 2)))
		once := merged(t, live, want)
		twice := merged(t, once, want)
		require.Empty(t, diff("", treeOf(json.RawMessage(once)), treeOf(json.RawMessage(twice))), "%s into %s", want, live)
		require.JSONEq(t, live, merged(t, live, live))
		require.JSONEq(t, live, merged(t, live, `{}`))
		require.JSONEq(t, want, merged(t, `{}`, want))
	}
}

func TestWriteOnlyPropertiesAreNoDifference(t *testing.T) {
	changed := diff("", object{"os": object{"a": 1}}, object{"os": object{"a": 2, "customData": "secret"}})
	assert.Equal(t, []string{"os.a"}, changed.paths())
}

func TestMergeSharesNothingWithItsArguments(t *testing.T) {
	const text = `{"source":"new","tags":{"a":"b"},"zones":["1"],"rules":[{"name":"x"}],"properties":{"count":1}}`
	callers := "old"
	live, want := &sample{Source: &callers}, decoded[sample](t, text)
	require.NoError(t, Merge(live, want))
	assert.Equal(t, "old", callers)

	*live.Source, *live.Tags["a"], *live.Zones[0], *live.Rules[0].Name, *live.Properties.Count = "", "", "", "", 0
	assert.JSONEq(t, text, string(encode(want)))
}

func TestANullClearsAField(t *testing.T) {
	live := sample{Count: new(int32(1)), Properties: &sample{}}
	require.NoError(t, Merge(&live, sample{Count: azcore.NullValue[*int32](), Properties: azcore.NullValue[*sample]()}))
	assert.Zero(t, live)
}

func TestMergeRefusesAFieldOfAnotherKind(t *testing.T) {
	assert.ErrorContains(t, Merge(&sample{}, struct{ Count string }{"1"}), "cannot merge Count")
}
