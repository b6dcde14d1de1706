// Package httpserver is net/http's server, with bounds on what slow clients can
// hold, and a way to stop that cuts off no request. It knows nothing of the routes.
package httpserver

import (
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

const (
	maxHeaderBytes  = 16 << 10
	maxHeaderFields = 200

	readHeaderTimeout = 5 * time.Second
	readTimeout       = 10 * time.Second
	idleTimeout       = 90 * time.Second // longer than proxies keep theirs, so that they close first
)

// Config is what a [Server] is made from.
type Config struct {
	Addr           string
	Handler        http.Handler
	MaxConnections int
	ReplyTimeout   time.Duration // to answer a request that has arrived, and for the client to read that
	Logger         *slog.Logger
}

// A Server serves HTTP/1 on one address.
type Server struct {
	config   Config
	listener *listener
	conns    *table
	http     *http.Server

	served      chan struct{} // closed when Serve returns
	lastToClose atomic.Int64  // connections up to this number close after their next reply
}

// Listen opens the port. The caller must close the server.
func Listen(ctx context.Context, config Config) (*Server, error) {
	maxConns, err := withinDescriptorLimit(config.MaxConnections)
	if err != nil {
		return nil, err
	}
	s := &Server{config: config, conns: &table{maxOpen: maxConns}, served: make(chan struct{})}
	if s.listener, err = listen(ctx, config.Addr, s.conns); err != nil {
		return nil, err
	}
	s.http = &http.Server{
		Handler:           http.HandlerFunc(s.serveRequest),
		MaxHeaderBytes:    maxHeaderBytes,
		ReadHeaderTimeout: readHeaderTimeout,
		ReadTimeout:       readTimeout,
		WriteTimeout:      readTimeout + config.ReplyTimeout,
		IdleTimeout:       idleTimeout,
		ErrorLog:          slog.NewLogLogger(config.Logger.Handler(), slog.LevelWarn),
		ConnContext: func(ctx context.Context, c net.Conn) context.Context {
			return context.WithValue(ctx, connKey{}, c)
		},
		ConnState: func(c net.Conn, state http.ConnState) {
			if state == http.StateIdle {
				c.(*conn).becameIdle()
			}
		},
	}
	return s, nil
}

type connKey struct{}

// Addr is the address that the server listens on.
func (s *Server) Addr() string { return s.listener.Addr().String() }

// MaxConnections is the configured limit, or what the descriptor limit allows.
func (s *Server) MaxConnections() int { return s.conns.maxOpen }

// Serve returns when the server stops accepting connections.
func (s *Server) Serve() error {
	defer close(s.served)
	return s.http.Serve(s.listener)
}

// Close closes the port and every connection.
func (s *Server) Close() error { return s.http.Close() }

// serveRequest tells the connection how much of its request has arrived.
func (s *Server) serveRequest(w http.ResponseWriter, r *http.Request) {
	fields := len(r.Trailer)
	for _, values := range r.Header {
		fields += len(values)
	}
	if fields > maxHeaderFields { // in a head that came behind another request, or as trailers
		r.Header, r.Trailer = nil, nil // net/http keeps r while it waits for the body
		w.Header().Set("Connection", "close")
		http.Error(w, tooManyFields, http.StatusRequestHeaderFieldsTooLarge)
		return
	}

	c := r.Context().Value(connKey{}).(*conn)
	if c.number <= s.lastToClose.Load() {
		w.Header().Set("Connection", "close")
	}
	hasBody := r.Body != http.NoBody
	if !c.headArrived(fields, hasBody) {
		panic(http.ErrAbortHandler)
	}
	if hasBody {
		// A copy, because net/http looks at the type of its own request's body.
		watched := &watchedRequest{Request: *r, body: body{ReadCloser: r.Body, conn: c, of: r}}
		watched.Body, watched.Trailer = &watched.body, nil
		r = &watched.Request
	}
	s.config.Handler.ServeHTTP(w, r)
}

type watchedRequest struct {
	http.Request
	body body
}

// A body tells its connection when it has arrived.
type body struct {
	io.ReadCloser
	conn *conn
	of   *http.Request
}

func (b *body) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err == io.EOF {
		b.of.Trailer = nil // nothing reads it, and its fields were not counted
		if !b.conn.bodyArrived() {
			return n, net.ErrClosed
		}
	}
	return n, err
}
