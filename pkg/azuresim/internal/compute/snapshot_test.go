package compute

import (
	"bytes"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestACopyOfADiskTakesOnlyTheSpaceThatWasWritten(t *testing.T) {
	const size = 64 << 20
	from, to, want := t.TempDir(), t.TempDir(), make([]byte, size)
	disk, err := os.Create(filepath.Join(from, "disk"))
	require.NoError(t, err)
	defer disk.Close()
	require.NoError(t, disk.Truncate(size))
	for _, at := range []int64{5, 20<<20 - 2, 40 << 20} {
		copy(want[at:], "data")
		_, err := disk.WriteAt([]byte("data"), at)
		require.NoError(t, err)
	}

	require.NoError(t, copyTree(from, to))
	got, err := os.ReadFile(filepath.Join(to, "disk"))
	require.NoError(t, err)
	assert.True(t, bytes.Equal(want, got))
	var stat syscall.Stat_t
	require.NoError(t, syscall.Stat(filepath.Join(to, "disk"), &stat))
	assert.Less(t, stat.Blocks*512, int64(size/4))
}
