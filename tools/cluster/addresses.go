package main

import (
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
)

var hostAndPort = regexp.MustCompile(`[\w.-]+:\d+`)

// portsOf lists the ports that a service listens on in its container.
func portsOf(service types.ServiceConfig) []string {
	var ports []string
	for _, port := range service.Ports {
		ports = append(ports, strconv.Itoa(int(port.Target)))
	}
	return append(ports, service.Expose...)
}

// assignAddresses gives every port of every service a loopback address. A
// published port keeps its number, unless freePorts is set.
func (c *cluster) assignAddresses(freePorts bool) error {
	for name, service := range c.project.Services {
		for i, port := range portsOf(service) {
			if i < len(service.Ports) && !freePorts {
				addr := "127.0.0.1:" + service.Ports[i].Published
				if err := checkFree(addr); err != nil {
					return fmt.Errorf("%s needs %s: stop what is using it, or pass -free-ports: %w", name, addr, err)
				}
				c.addrs[name+":"+port] = addr
				continue
			}
			addr, err := c.ReserveAddr()
			if err != nil {
				return err
			}
			c.addrs[name+":"+port] = addr
		}
	}
	return nil
}

func checkFree(addr string) error {
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return err
	}
	return listener.Close()
}

// mainPort returns a service's first port as the Compose network knows it.
func (c *cluster) mainPort(service string) string {
	return service + ":" + portsOf(c.project.Services[service])[0]
}

// addrOf returns the local address of a service's first port.
func (c *cluster) addrOf(service string) string { return c.addrs[c.mainPort(service)] }

// localise replaces the addresses in a text that the given service will read.
// The text may also be just that service's own port, or its bind address.
func (c *cluster) localise(service, text string) string {
	if addr, ok := c.addrs[service+":"+text]; ok {
		return strings.TrimPrefix(addr, "127.0.0.1:")
	}
	text = strings.ReplaceAll(text, "0.0.0.0", "127.0.0.1")
	return hostAndPort.ReplaceAllStringFunc(text, func(addr string) string {
		if local, ok := c.addrs[strings.Replace(addr, "127.0.0.1", service, 1)]; ok {
			return local
		}
		return addr
	})
}

func (c *cluster) localiseAll(service string, texts []string) []string {
	local := make([]string, len(texts))
	for i, text := range texts {
		local[i] = c.localise(service, text)
	}
	return local
}
