package zklock

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/go-zookeeper/zk"

	"github.com/seckill/seckill/internal/lock"
)

// A parent node for each name would outlive its last child, and ZooKeeper reaps
// container nodes too slowly for a sale. So all names share a fixed set of
// parents, and a node's own name says which queue it is in:
//
//	/seckill/lock/<bucket>/<SHA-256 of the name>_<owner>_<number>
const (
	root    = "/seckill/lock"
	buckets = 256
)

var openACL = zk.WorldACL(zk.PermAll)

// A nodeName says where one claim's node goes.
type nodeName struct {
	bucket string // the parent's path
	queue  string // how the name of every node for this lock begins
	owner  string
}

func newNodeName(name string) nodeName {
	sum := sha256.Sum256([]byte(name))
	return nodeName{bucket: bucketPath(int(sum[0])), queue: fmt.Sprintf("%x_", sum), owner: rand.Text()}
}

func bucketPath(n int) string { return fmt.Sprintf("%s/%02x", root, n) }

// pathPrefix is the node's path without the number that ZooKeeper appends.
func (p nodeName) pathPrefix() string { return p.bucket + "/" + p.queue + p.owner + "_" }

// predecessor finds, among a bucket's nodes, the one just ahead of own. If own
// is missing, its session has expired and an empty queue is not its turn.
func (p nodeName) predecessor(nodes []string, own string) (string, error) {
	if !slices.Contains(nodes, own) {
		return "", lock.ErrLost
	}
	ownNumber := number(own)
	if ownNumber < 0 || ownNumber >= math.MaxInt32 {
		return "", fmt.Errorf("the 32-bit counter of %s has run out: delete that node to start it again", p.bucket)
	}
	ahead, aheadNumber := "", int64(-1)
	for _, node := range nodes {
		if !strings.HasPrefix(node, p.queue) {
			continue
		}
		if n := number(node); aheadNumber < n && n < ownNumber {
			ahead, aheadNumber = p.bucket+"/"+node, n
		}
	}
	return ahead, nil
}

// number returns a node's sequence number, or -1 if it has none.
func number(node string) int64 {
	n, err := strconv.ParseInt(node[strings.LastIndexByte(node, '_')+1:], 10, 64)
	if err != nil {
		return -1
	}
	return n
}

// createBuckets makes whatever is missing of the permanent nodes. Others may be
// doing the same.
func createBuckets(conn *zk.Conn) error {
	for _, parent := range []string{path.Dir(root), root} {
		if _, err := conn.Create(parent, nil, zk.FlagPersistent, openACL); err != nil && !errors.Is(err, zk.ErrNodeExists) {
			return err
		}
	}
	present, _, err := conn.Children(root)
	if err != nil {
		return err
	}
	var missing []any
	for n := range buckets {
		if bucket := bucketPath(n); !slices.Contains(present, path.Base(bucket)) {
			missing = append(missing, &zk.CreateRequest{Path: bucket, Acl: openACL})
		}
	}
	if len(missing) == 0 {
		return nil
	}
	if _, err := conn.Multi(missing...); !errors.Is(err, zk.ErrNodeExists) {
		return err
	}
	return nil
}
