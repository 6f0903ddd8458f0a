package upstream

import (
	"bytes"
	"context"
	"runtime"

	"remit/gateway/inflight"
)

// handOver has a large reply count against the agent that it is for. If that one
// has its share already, the reply goes to disk, and only [message.fetch] has it.
func (c *Conn) handOver(reply message, call *Call) message {
	if call == nil || call.Agent == "" || reply.memory.buffer == nil || reply.memory.turn == nil {
		return reply
	}
	parked, err := reply.memory.turn.HandTo(call.Agent, reply.memory.Bytes())
	if err != nil {
		c.log.Warn("a large result cannot wait on disk, so others may wait for it", "agent", call.Agent, "error", err)
	}
	if parked == nil {
		return reply
	}
	reply.memory.release()
	return message{parked: parked}
}

// fetch waits for a reply that is parked.
func (m message) fetch(ctx context.Context) (message, error) {
	data, turn, err := m.parked.Fetch(ctx)
	if err != nil {
		return message{}, err
	}
	b := &buffer{Buffer: *bytes.NewBuffer(data), large: true, turn: turn}
	runtime.AddCleanup(b, (*inflight.Turn).End, turn)
	return parse(lease{buffer: b}) // it has been parsed before
}
