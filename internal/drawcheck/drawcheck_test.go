package drawcheck

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A fakeShop has a draw of nine entries for three units, and lists them three to a page.
type fakeShop struct {
	voucher
	entries []entry
	onPage  func(from int)
	busy    int // requests that are refused first
}

func hashOf(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func newFakeShop() *fakeShop {
	s := &fakeShop{voucher: voucher{Total: 3, Seed: "seed", Commitment: hashOf("seed"), DrawTime: "noon"}, onPage: func(int) {}}
	for i := range 9 {
		s.entries = append(s.entries, entry{ID: fmt.Sprint("entry", i)})
	}
	slices.SortFunc(s.entries, func(a, b entry) int { return strings.Compare(hashOf("seed:"+a.ID), hashOf("seed:"+b.ID)) })
	for i, status := range []string{"won", "withdrawn", "won", "passed_over", "won", "waiting", "waiting", "waiting", "waiting"} {
		s.entries[i].Rank, s.entries[i].Status = int64(i+1), status
	}
	return s
}

func (s *fakeShop) verify(t *testing.T, known Known, out io.Writer) error {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var reply any = s.voucher
		if s.busy--; s.busy >= 0 {
			w.WriteHeader(http.StatusServiceUnavailable)
		} else if r.URL.Path == "/voucher/7/draw" {
			from, _ := strconv.Atoi(r.FormValue("cursor"))
			s.onPage(from)
			p := page{Items: s.entries[from:min(from+3, len(s.entries))]}
			if from+3 < len(s.entries) {
				p.NextCursor = strconv.Itoa(from + 3)
			}
			reply = p
		}
		assert.NoError(t, json.NewEncoder(w).Encode(reply))
	}))
	defer server.Close()
	client, err := NewClient(server.URL + "/voucher/7")
	require.NoError(t, err)
	client.retryPause = 0
	return Verify(t.Context(), client, known, out)
}

func TestASoundDrawIsDescribed(t *testing.T) {
	s := newFakeShop()
	s.busy = 2
	var out strings.Builder
	require.NoError(t, s.verify(t, Known{Commitment: new(strings.ToUpper(s.Commitment)), EntryID: new(` "` + s.entries[6].ID + "\",\n")}, &out))
	assert.Contains(t, out.String(), "Won: 3. Waiting: 4. Lost: 0. Withdrawn: 1. Passed over: 1.")
	assert.Contains(t, out.String(), "has rank 7 and status waiting")
}

func TestALineThatMovesBetweenPagesIsSound(t *testing.T) {
	s := newFakeShop()
	s.onPage = func(from int) {
		if from == 6 {
			s.entries[5].Status, s.entries[6].Status = "won", "won"
		}
	}
	require.NoError(t, s.verify(t, Known{}, io.Discard))
}

func TestEachKindOfCheatingIsNamed(t *testing.T) {
	for _, c := range []struct {
		cheat func(*fakeShop, *Known)
		want  string
	}{
		{func(s *fakeShop, _ *Known) { s.Seed = "other" }, "not the commitment"},
		{func(s *fakeShop, _ *Known) { s.Seed, s.Commitment = "other", hashOf("other") }, "the seed does not put it after"},
		{func(_ *fakeShop, k *Known) { k.Commitment = new(hashOf("earlier")) }, "not the one given"},
		{func(_ *fakeShop, k *Known) { k.Commitment = new("") }, "not the one given"},
		{func(s *fakeShop, _ *Known) { s.entries[7].Rank = 2 }, "is number 8 in the list, and has rank 2"},
		{func(s *fakeShop, _ *Known) { s.entries[2].ID, s.entries[3].ID = s.entries[3].ID, s.entries[2].ID }, "has rank 4, but the seed"},
		{func(s *fakeShop, _ *Known) { s.entries[1].ID = s.entries[0].ID }, "has rank 2, but the seed"},
		{func(s *fakeShop, _ *Known) { s.entries = slices.Delete(s.entries, 1, 2) }, "is number 2 in the list"},
		{func(s *fakeShop, _ *Known) { s.entries[8].Status = "won" }, "rank 9 has won out of turn: rank 6"},
		{func(s *fakeShop, _ *Known) { s.entries[0].Status = "lost" }, "rank 5 has won out of turn: rank 1"},
		{func(s *fakeShop, _ *Known) { s.entries[0].Status = "\x1b[2J" }, `unknown status "\x1b[2J"`},
		{func(s *fakeShop, _ *Known) { s.Total++ }, "4 units are sold and only 3 entries have won"},
		{func(s *fakeShop, _ *Known) { s.entries = s.entries[:1]; s.entries[0].Status = "lost" }, "3 units are sold and only 0"},
		{func(s *fakeShop, k *Known) { k.EntryID, s.entries = &s.entries[8].ID, s.entries[:8] }, "is not in the draw"},
		{func(_ *fakeShop, k *Known) { k.EntryID = new("") }, "is not in the draw"},
		{func(s *fakeShop, _ *Known) { s.Seed = "" }, "the draw is at noon, and has not closed"},
		{func(s *fakeShop, _ *Known) { s.voucher = voucher{} }, "has no draw"},
		{func(s *fakeShop, _ *Known) { s.busy = maxAttempts }, "answered 503"},
	} {
		s, known := newFakeShop(), Known{}
		c.cheat(s, &known)
		assert.ErrorContains(t, s.verify(t, known, io.Discard), c.want)
	}
}

func TestAddressesAsPeopleCopyThem(t *testing.T) {
	for address, want := range map[string]string{
		" localhost:8080/voucher/7\n":                      "http://localhost:8080/voucher/7",
		"https://shop.example/api/voucher/7/":              "https://shop.example/api/voucher/7",
		"https://shop.example/voucher/7/draw?limit=50#top": "https://shop.example/voucher/7",
		"https://shop.example":                             "",
		"ftp://shop.example/voucher/7":                     "",
	} {
		client, err := NewClient(address)
		if want == "" {
			assert.ErrorContains(t, err, "a voucher's address", address)
		} else if assert.NoError(t, err, address) {
			assert.Equal(t, want, client.voucherURL)
		}
	}
}
