//go:build !linux

package httpserver

import "errors"

func refuseNewConnections(int) error { return errors.ErrUnsupported }
