package testenv

import (
	"errors"
	"math/rand/v2"
	"net"
	"strconv"
	"syscall"
)

// Linux and macOS give outgoing connections ports above this range, so none of
// them can take the port of a server that is down for a restart.
const firstPort, lastPort = 12000, 32000

// A Port is a loopback TCP port that nothing listens on, and that this package
// gives to nobody else, in any process, until it is released.
type Port struct {
	Number int
	Addr   string // 127.0.0.1:Number

	// The UDP port of the same number is the reservation. It leaves the TCP
	// port free for the server, and the kernel drops it if this process dies.
	reservation net.PacketConn
}

// ReservePort finds a free port.
func ReservePort() (Port, error) {
	for range 200 {
		number := firstPort + rand.IntN(lastPort-firstPort)
		addr := net.JoinHostPort("127.0.0.1", strconv.Itoa(number))
		reservation, err := net.ListenPacket("udp", addr)
		if err != nil {
			continue
		}
		if bindTCP(number) == nil {
			return Port{Number: number, Addr: addr, reservation: reservation}, nil
		}
		if err := reservation.Close(); err != nil {
			return Port{}, err
		}
	}
	return Port{}, errors.New("found no free loopback port")
}

// bindTCP tries a port without listening on it. A child that is being forked has a
// copy of the socket for a moment, and a listening one would keep the port busy.
func bindTCP(number int) (err error) {
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err != nil {
		return err
	}
	syscall.CloseOnExec(fd)
	defer func() { err = errors.Join(err, syscall.Close(fd)) }()
	if err := syscall.SetsockoptInt(fd, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1); err != nil {
		return err
	}
	return syscall.Bind(fd, &syscall.SockaddrInet4{Port: number, Addr: [4]byte{127, 0, 0, 1}})
}

// Release ends the reservation.
func (p Port) Release() error { return p.reservation.Close() }

// String returns the port's number.
func (p Port) String() string { return strconv.Itoa(p.Number) }
