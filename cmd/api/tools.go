package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/seckill/seckill/internal/auth"
)

type healthcheckCommand struct {
	Addr    string `env:"SECKILL_ADDR" default:"127.0.0.1:8080" help:"The service's listen address."`
	Exclude string `enum:",lock" default:"" placeholder:"lock" help:"Pass although the lock is away."`
}

func (c healthcheckCommand) Run(ctx context.Context) error {
	if err := checkAddress("SECKILL_ADDR", c.Addr); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, pingTimeout+time.Second)
	defer cancel()
	url := "http://" + reachable(c.Addr) + "/readyz"
	if c.Exclude != "" {
		url += "?exclude=" + c.Exclude
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	reply, err := new(http.Transport).RoundTrip(request) // never through a proxy
	if err != nil {
		return fmt.Errorf("not ready: %w", err)
	}
	if reply.StatusCode != http.StatusOK {
		err = errors.New("not ready: /readyz answered " + reply.Status + detailOf(reply.Body))
	}
	return errors.Join(err, reply.Body.Close())
}

// detailOf returns a problem document's detail after a colon, or nothing.
func detailOf(body io.Reader) string {
	var problem struct{ Detail string }
	if json.NewDecoder(io.LimitReader(body, 4<<10)).Decode(&problem) != nil || problem.Detail == "" {
		return ""
	}
	return ": " + problem.Detail
}

// reachable turns a listen address into one that this machine can dial.
func reachable(addr string) string {
	host, port, err := net.SplitHostPort(addr)
	if err == nil && (host == "" || net.ParseIP(host).IsUnspecified()) {
		return net.JoinHostPort("127.0.0.1", port)
	}
	return addr
}

type tokenCommand struct {
	User     string          `required:"" help:"The user ID, which becomes sub."`
	Lifetime time.Duration   `default:"1h" help:"How long the token lasts."`
	Signing  signingSettings `embed:""`
}

func (c tokenCommand) Run() error {
	token, err := auth.Sign(c.Signing.authConfig(), c.User, c.Lifetime)
	if err != nil {
		return err
	}
	fmt.Println(token)
	return nil
}

// version is set by the linker in a release.
var version string

func buildVersion() string {
	if version != "" {
		return version
	}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "(devel)" && build.Main.Version != "" {
		return build.Main.Version
	}
	return "dev"
}

type versionCommand struct{}

func (versionCommand) Run() error {
	fmt.Println("seckill", buildVersion(), runtime.Version(), runtime.GOOS+"/"+runtime.GOARCH)
	return nil
}
