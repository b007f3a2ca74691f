package state

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

func TestAnEditChangesOnlyWhatItSets(t *testing.T) {
	for name, tc := range map[string]struct {
		stored string
		change func(*Record)
		want   string
	}{
		"an unknown field beside a changed one stays": {
			`"nodeGroup":{"size":1,"wave":"a"}`, func(r *Record) { r.NodeGroup.Size = 2 }, `"nodeGroup":{"size":2,"wave":"a"}`,
		},
		"a field that becomes zero goes": {
			`"applied":"a","later":1`, func(r *Record) { r.Applied = "" }, `"later":1`,
		},
		"a cancelled deletion stays pending": {
			`"nodeGroup":{"pending":{"0a":{"deletion":{"cause":"ScaledIn","since":"2026-03-02T12:00:00Z"}}}}`,
			func(r *Record) { r.NodeGroup.Pending = map[string]Machine{"0a": {}, "0b": {}} }, `"nodeGroup":{"pending":{"0a":{},"0b":{}}}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			document, err := Parse[Record]([]byte(`{"version":2,` + tc.stored + `}`))
			require.NoError(t, err)
			edited, err := document.Edit(tc.change)
			require.NoError(t, err)
			assert.JSONEq(t, `{"version":2,`+tc.want+`}`, string(edited.Bytes()))
		})
	}
}

func TestAnEditThatChangesNothingKeepsTheStoredBytes(t *testing.T) {
	const text = `{ "version": 2, "later": 1, "nodeGroup": {"size": 3} }`
	document, err := Parse[Record]([]byte(text))
	require.NoError(t, err)
	edited, err := document.Edit(func(r *Record) { r.NodeGroup.Size, r.NodeGroup.Pending = 3, map[string]Machine{} })
	require.NoError(t, err)
	assert.Equal(t, text, string(edited.Bytes()))
}

func TestAnInvalidRecordIsNotWritten(t *testing.T) {
	for want, change := range map[string]func(*Record){
		"placement.object":       func(r *Record) { r.Placement = &model.Placement{} },
		"is not a resource ID":   func(r *Record) { r.OwnedIDs = []model.ID{"workers"} },
		"negative count":         func(r *Record) { r.NodeGroup.Serial = -1 },
		"a cause and a time":     func(r *Record) { r.NodeGroup.Pending = map[string]Machine{"0a": {Deletion: Deletion{Final: true}}} },
		"masters.runningVersion": func(r *Record) { r.Masters.RunningVersion = "latest" },
		"replacement.vmID":       func(r *Record) { r.Masters.Replacement = &Replacement{} },
	} {
		edited, err := Document[Record]{}.Edit(change)
		assert.ErrorContains(t, err, want)
		assert.Empty(t, edited.Bytes(), want)
	}
}

func TestTheRecordOfAMachine(t *testing.T) {
	for name, tc := range map[string]struct {
		stored string
		want   Machine
		stall  reason.Reason
	}{
		"is zero once the annotation is removed": {},
		"may have a cause of a later release": {
			stored: `{"version":2,"vmID":"a","deletion":{"cause":"Hibernated","since":"2026-03-02T12:00:00Z"}}`,
			want:   Machine{VMID: "a", Deletion: Deletion{Cause: "Hibernated", Since: noon}},
		},
		"stalls in a later format":          {stored: `{"version":3,"vmID":"a"}`, stall: reason.StateUnreadable},
		"stalls without a version":          {stored: `{"vmID":"a"}`, stall: reason.StateUnreadable},
		"stalls with an undecided deletion": {stored: `{"version":2,"deletion":{"final":true}}`, stall: reason.StateUnreadable},
	} {
		t.Run(name, func(t *testing.T) {
			var machine metav1.ObjectMeta
			model.Annotate(&machine, "azure-operator.dev/machine", tc.stored)
			document, err := MachineOf(&machine)
			assert.Equal(t, tc.stall, reason.Of(err))
			assert.Equal(t, tc.want, document.Value())
		})
	}
}

func TestAVMAndItsNodeHaveTheSameKeyInEitherByteOrder(t *testing.T) {
	assert.Equal(t, "1b2c3d4e5f60", VMKey("6f1c2a34-5b6d-4e7f-8a90-1b2c3d4e5f60"))
	assert.Equal(t, "1b2c3d4e5f60", VMKey("342A1C6F-6D5B-7F4E-8A90-1B2C3D4E5F60"))
}
