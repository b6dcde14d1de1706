package sale

import (
	"crypto/rand"
	"encoding/base32"
	"encoding/binary"
	"regexp"
	"strings"
	"time"
)

// idAlphabet is in ASCII order, so that IDs sort as their bytes do. It leaves out
// the letters that are easily misread.
const idAlphabet = "0123456789abcdefghjkmnpqrstvwxyz"

var (
	idEncoding  = base32.NewEncoding(idAlphabet).WithPadding(base32.NoPadding)
	orderIDForm = regexp.MustCompile("^[" + idAlphabet + strings.ToUpper(idAlphabet) + "]{20}$")
)

// Slots is the number of slots, and so the most shards that there can be.
const Slots = 256

// SlotOf returns the low byte of a voucher's ID, by which the tables are split on Vitess.
func SlotOf(voucherID int64) int64 { return voucherID & (Slots - 1) }

// SlotOfOrder returns the slot that an order's ID carries. The first release's IDs carry none.
func SlotOfOrder(id string) (slot int64, found bool) {
	if len(id) != 20 || strings.IndexByte(idAlphabet, id[19])%2 != 1 {
		return 0, false
	}
	var start [10]byte
	_, err := idEncoding.Decode(start[:], []byte(id[:16]))
	return int64(start[7]), err == nil
}

// NewOrderID returns the time in microseconds, the voucher's slot, and
// 35 random bits. So later orders sort last, an ID can lead to its shard, and
// instances need no coordination. It is shorter than a UUID because every index
// of the orders table carries a copy.
func NewOrderID(now time.Time, voucherID int64) string {
	var id [13]byte // of which 20 characters keep 100 bits
	binary.BigEndian.PutUint64(id[:], uint64(now.UnixMicro())<<8|uint64(SlotOf(voucherID)))
	rand.Read(id[8:]) // it never fails
	id[12] |= 0x10    // the last bit tells it from the first release's IDs, which name no voucher
	return idEncoding.EncodeToString(id[:])[:20]
}

// BatchIDLength is the length of a [NewBatchID].
const BatchIDLength = 16

// NewBatchID returns 80 random bits, which name one transaction's events.
func NewBatchID() string {
	var id [BatchIDLength * 5 / 8]byte
	rand.Read(id[:]) // it never fails
	return idEncoding.EncodeToString(id[:])
}

// newEntryID returns 100 random bits. The service makes it, so that no entrant can choose their hash.
func newEntryID() string {
	var id [13]byte
	rand.Read(id[:]) // it never fails
	return idEncoding.EncodeToString(id[:])[:20]
}

// ParseOrderID returns an order's ID as it is stored, whatever its case.
func ParseOrderID(text string) (id string, ok bool) {
	if !orderIDForm.MatchString(text) {
		return "", false
	}
	return strings.ToLower(text), true
}
