//go:build !linux

package testenv

import "syscall"

// childAttributes leaves the child in this process's group. Only Linux can tie
// a child's life to its parent's, but this way Ctrl-C reaches both.
func childAttributes(syscall.Signal) *syscall.SysProcAttr { return &syscall.SysProcAttr{} }
