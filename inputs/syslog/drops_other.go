//go:build !linux

package syslog

import "net"

// kernelDrops reports false: only Linux counts them for each socket.
func kernelDrops(*net.UDPConn) (total uint32, ok bool) { return 0, false }
