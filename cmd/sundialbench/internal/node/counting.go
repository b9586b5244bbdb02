package node

import (
	"context"
	"net"
	"sync/atomic"

	"github.com/redis/go-redis/v9"
)

// Traffic is what a node has sent to its store and received from it. It only grows.
type Traffic struct{ Requests, Bytes int64 }

// A trafficMeter counts on the node's own connections. A proxy could, but would slow the chattier systems more.
type trafficMeter struct{ requests, bytes atomic.Int64 }

func (m *trafficMeter) read() Traffic { return Traffic{m.requests.Load(), m.bytes.Load()} }

func (m *trafficMeter) dial(ctx context.Context, network, addr string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, addr)
	if err != nil {
		return nil, err
	}
	return &meteredConn{TCPConn: conn.(*net.TCPConn), meter: m}, nil
}

func (m *trafficMeter) DialHook(redis.DialHook) redis.DialHook             { return m.dial }
func (*trafficMeter) ProcessHook(next redis.ProcessHook) redis.ProcessHook { return next }
func (*trafficMeter) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

type meteredConn struct {
	*net.TCPConn
	meter  *trafficMeter
	asking atomic.Bool // it has written since it last read, so more writes belong to the same request
}

func (c *meteredConn) Read(p []byte) (int, error) {
	n, err := c.TCPConn.Read(p)
	c.asking.Store(false)
	c.meter.bytes.Add(int64(n))
	return n, err
}

func (c *meteredConn) Write(p []byte) (int, error) {
	if !c.asking.Swap(true) {
		c.meter.requests.Add(1)
	}
	n, err := c.TCPConn.Write(p)
	c.meter.bytes.Add(int64(n))
	return n, err
}
