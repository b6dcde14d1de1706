package httpserver

import (
	"bytes"
	"errors"
	"io"
	"net"
	"sync"
	"time"
)

const (
	// fieldBytes is about what a header field costs in a map, besides its text.
	fieldBytes = 100

	// bufferBytes is the size of net/http's own buffers, which every connection has.
	bufferBytes = 4 << 10

	// The refusal is in net/http's own words, and has as long to be read.
	tooManyFields = "431 Request Header Fields Too Large"
	lingerTime    = 500 * time.Millisecond
)

type phase uint8

const (
	readingHead phase = iota
	readingBody
	working
	replying
	idle
	closed
)

// A socket has CloseWrite, with which net/http lets a refusal be read before
// the unread request resets the connection. It has no way around Read and Write.
type socket interface {
	net.Conn
	CloseWrite() error
}

// A conn knows what it waits for and what it holds.
type conn struct {
	socket
	table  *table
	number int64 // from 1, in the order of arrival

	inOpen, inLarge *entry // guarded by the table's lock

	mu           sync.Mutex
	phase        phase
	since        time.Time // when this wait for the client began; zero for the first
	requestBytes int
	replyBytes   int
	fields       int // until the head has been parsed, each line counts as one
	lastLines    int // in the last read
	headLines    int // that are surely of this request's head
	charge       int // as the table has it
}

func (c *conn) waitsForClient() bool { return c.phase != working && c.phase != closed }

func (c *conn) beginWait(p phase) { c.phase, c.since = p, time.Now() }

func (c *conn) bytesOverAllowance() int {
	if c.phase == closed {
		return 0
	}
	return max(0, c.requestBytes+c.fields*fieldBytes+c.replyBytes-allowanceBytes)
}

// update runs change on the state of an open connection, and reports whether it
// is still open.
func (c *conn) update(change func()) bool {
	c.mu.Lock()
	isOpen := c.phase != closed
	if isOpen {
		change()
	}
	needsTable := c.charge > 0 || c.bytesOverAllowance() > 0
	c.mu.Unlock()
	if needsTable {
		return c.table.charge(c)
	}
	return isOpen
}

func (c *conn) Read(p []byte) (int, error) {
	n, err := c.socket.Read(p)
	if n == 0 {
		return 0, err
	}
	lines := bytes.Count(p[:min(n, bufferBytes)], []byte("\n"))
	refused := false
	isOpen := c.update(func() {
		if c.phase == idle {
			c.beginWait(readingHead)
		}
		if c.phase == readingHead {
			c.headLines += linesBeforeBlank(p[:n])
			if refused = c.headLines > 1+maxHeaderFields; refused {
				return
			}
			c.fields += lines
		}
		c.requestBytes += n
		if n > 1 { // net/http reads one byte ahead while a request is worked on
			c.lastLines = lines
		}
	})
	switch {
	case !isOpen:
		return 0, net.ErrClosed
	case refused:
		return 0, c.refuseHead()
	}
	return n, err
}

func linesBeforeBlank(text []byte) (n int) {
	for line := range bytes.Lines(text) {
		if len(line) <= len("\r\n") || line[len(line)-1] != '\n' {
			break
		}
		n++
	}
	return n
}

// refuseHead answers before net/http has parsed the fields, which for thousands
// of them would cost more than many orders.
func (c *conn) refuseHead() error {
	const reply = "HTTP/1.1 " + tooManyFields + "\r\nContent-Type: text/plain; charset=utf-8\r\nConnection: close\r\n\r\n" + tooManyFields
	// Between requests, net/http has set no deadline for writing.
	err := c.SetWriteDeadline(time.Now().Add(lingerTime))
	if err == nil {
		_, err = io.WriteString(c.socket, reply)
	}
	if err == nil {
		err = c.CloseWrite()
		time.Sleep(lingerTime)
	}
	return errors.Join(net.ErrClosed, err, c.Close())
}

func (c *conn) Write(p []byte) (int, error) {
	c.update(func() {
		if c.phase == working {
			c.beginWait(replying)
		}
		if len(p) > bufferBytes {
			c.replyBytes = len(p)
		}
	})
	return c.socket.Write(p)
}

func (c *conn) Close() error {
	c.table.remove(c)
	return c.socket.Close()
}

// headArrived and bodyArrived report whether the connection is still open. If
// not, the request must not be worked on.
func (c *conn) headArrived(fields int, hasBody bool) bool {
	return c.update(func() {
		c.fields = fields
		if hasBody {
			c.phase = readingBody // the same wait goes on
		} else {
			c.phase = working
		}
	})
}

func (c *conn) bodyArrived() bool {
	return c.update(func() { c.phase = working })
}

// becameIdle goes on counting the lines of the last read, which may have brought
// the head of the next request too.
func (c *conn) becameIdle() {
	c.update(func() {
		c.requestBytes, c.replyBytes, c.headLines, c.fields = 0, 0, 0, c.lastLines
		c.beginWait(idle)
	})
}
