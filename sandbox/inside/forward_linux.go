package inside

import (
	"io"
	"net"
	"sync"
	"time"
)

// forward relays connections to the runner, for programs that speak only TCP.
func forward(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			time.Sleep(interval) // out of descriptors, until a connection ends
			continue
		}
		go relay(conn)
	}
}

func relay(program net.Conn) {
	defer program.Close()
	runner, err := net.Dial("unix", Socket)
	if err != nil {
		return
	}
	defer runner.Close()
	var both sync.WaitGroup
	both.Go(func() { pass(runner, program) })
	both.Go(func() { pass(program, runner) })
	both.Wait()
}

// pass copies one direction, in the kernel, and then ends only that direction.
func pass(to, from net.Conn) {
	_, _ = io.Copy(to, from)
	if half, ok := to.(interface{ CloseWrite() error }); ok {
		_ = half.CloseWrite()
	}
}
