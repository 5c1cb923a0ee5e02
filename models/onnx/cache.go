package onnx

import (
	"errors"
	"slices"
	"sync"
)

// mostIdle is how many first stages a session keeps besides those that are running.
const mostIdle = 16

// A cache holds all that the runs of a session change. A plan serves one run at a time, so a run
// takes its stage out, and busy shapes come to have several.
type cache struct {
	lock   sync.Mutex
	idle   []cached // the latest last
	onHost []string
	closed bool
}

type cached struct {
	key   string
	stage *stage
}

// take returns an idle stage, or nil.
func (c *cache) take(key string) (*stage, error) {
	c.lock.Lock()
	defer c.lock.Unlock()
	if c.closed {
		return nil, errors.New("the session has been closed")
	}
	for i, entry := range slices.Backward(c.idle) {
		if entry.key == key {
			c.idle = slices.Delete(c.idle, i, i+1)
			return entry.stage, nil
		}
	}
	return nil, nil
}

func (c *cache) put(key string, s *stage) error {
	c.lock.Lock()
	defer c.lock.Unlock()
	c.idle = append(c.idle, cached{key, s})
	return c.trim()
}

func (c *cache) close() error {
	c.lock.Lock()
	defer c.lock.Unlock()
	c.closed = true
	return c.trim()
}

func (c *cache) trim() (err error) {
	for len(c.idle) > mostIdle || c.closed && len(c.idle) > 0 {
		err = errors.Join(err, c.idle[0].stage.plan.Close())
		c.idle = slices.Delete(c.idle, 0, 1)
	}
	return err
}

func (c *cache) noteHostOps(names []string) {
	c.lock.Lock()
	defer c.lock.Unlock()
	for _, name := range names {
		if !slices.Contains(c.onHost, name) {
			c.onHost = append(c.onHost, name)
		}
	}
}

func (c *cache) hostOps() []string {
	c.lock.Lock()
	defer c.lock.Unlock()
	return slices.Clone(c.onHost)
}
