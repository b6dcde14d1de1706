package vitess

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestASlotsTargetIsItsBitsReversed(t *testing.T) {
	for slot, want := range map[int64]string{0: "shop[00]", 1: "shop[80]", 2: "shop[40]", 3: "shop[c0]", 6: "shop[60]", 255: "shop[ff]"} {
		assert.Equal(t, want, Keyspace("shop").At(slot))
	}
}

func TestShardsMustKeepSlotsWholeAndCoverThemAll(t *testing.T) {
	ranges, err := parseRanges([]string{"aa-", "-55", "55-aa00"})
	require.NoError(t, err)
	assert.Equal(t, []Range{{"-55", 0, 0x55}, {"55-aa00", 0x55, 0xaa}, {"aa-", 0xaa, 256}}, ranges)
	ranges, err = parseRanges([]string{"0"})
	require.NoError(t, err)
	assert.Equal(t, []Range{{"-", 0, 256}}, ranges)

	_, err = parseRanges([]string{"-8080", "8080-"})
	require.ErrorContains(t, err, "the shard -8080 divides a slot")
	for _, names := range [][]string{nil, {"-80"}, {"-80", "80-", "c0-"}} {
		_, err = parseRanges(names)
		assert.ErrorIs(t, err, ErrLayout, names)
	}
}

func TestShardsNeedACompanionAndOneShardAloneIsAProxy(t *testing.T) {
	shards := map[Keyspace][]string{
		"two": {"-80", "80-"}, "two_global": {"0"}, "one": {"-"}, "one_global": {"0"}, "plain": {"0"}, "alone": {"-80", "80-"},
	}
	for database, want := range map[string]bool{"two": true, "two@primary": true, "one": true, "plain": false, "@primary": false} {
		isSharded, err := KeyspaceOf(database).isShardedAmong(shards)
		require.NoError(t, err, database)
		assert.Equal(t, want, isSharded, database)
	}
	_, err := Keyspace("alone").isShardedAmong(shards)
	require.ErrorContains(t, err, "no unsharded keyspace alone_global beside alone")
	_, err = Keyspace("new").isShardedAmong(shards)
	assert.ErrorContains(t, err, "lists no keyspace new", "it may yet turn out to have shards")
}
